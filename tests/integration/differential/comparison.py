"""Takes a sequence through both sides, and counts what it covered."""

import json
from concurrent.futures import ThreadPoolExecutor

from differential.differences import AMENDMENTS, VERDICTS, Case
from differential.tally import Tally


class MismatchError(Exception):
    """The sides differ in a way that is not on the list."""


def compare(sequence, length, our_side, java_side):
    tally = Tally()
    with ThreadPoolExecutor(max_workers=1) as beside:
        for step, operation in enumerate(sequence.operations(length), 1):
            javas = beside.submit(java_side.perform, operation)
            ours = our_side.perform(operation)
            stored = sequence.stored.get(operation.key) or {}
            case = Case(operation, stored.get("metadata", {}), ours, javas.result())
            if operation.flaw and not ours.accepted:
                tally.flaws[operation.flaw] += 1

            try:
                can_go_on = _reconcile(case, java_side, tally)
            except MismatchError:
                tally.mismatches.append(f"Seed {sequence.seed}, step {step}: {_report(case)}")
                print(tally.mismatches[-1], flush=True)
                break
            if can_go_on:
                sequence.learn(operation, ours)
            else:
                our_side.undo()
                java_side.undo()
    return tally


def _reconcile(case, java_side, tally):
    """Raises unless the two agree but for the listed differences. Tells whether both can keep the result."""
    ours, java = case.ours, case.java
    if ours.verdict != java.verdict or case.java_failed_after_committing:
        name = next((name for name, explains in VERDICTS.items() if explains(case)), None)
        left_a_trace = case.after != case.before or ours.deleted
        if not name or ours.status >= 500 or (left_a_trace and not ours.accepted):
            raise MismatchError
        tally.differences[name] += 1
        tally.operations["with a listed verdict"] += 1
        return False

    applied = {name: each for name, each in AMENDMENTS.items() if each.applies(case)}
    if ours.effects != java.effects:
        raise MismatchError
    tally.differences.update(list(applied))
    tally.count_agreement(case)
    if any(each.undone for each in applied.values()):
        return False
    if any(each.written_back for each in applied.values()):
        java_side.write(case.javas_entry["parameters"]["metadata_location"], case.after)
    return True


def _report(case):
    lines = [
        json.dumps(vars(case.operation)),
        f"Before: {json.dumps(case.before)}",
        f"The gateway: {case.ours.status} {case.ours.error} {case.ours.message}",
        f"Java: {case.java.status} {case.java.error} {case.java.message}",
    ]
    if case.ours.status == case.java.status:
        lines += _mismatches("", case.ours.effects, case.java.effects)
    return "\n".join(lines)


def _mismatches(path, ours, javas):
    if isinstance(ours, dict) and isinstance(javas, dict):
        for key in sorted(ours.keys() | javas.keys()):
            yield from _mismatches(f"{path}/{key}", ours.get(key, ...), javas.get(key, ...))
    elif isinstance(ours, list) and isinstance(javas, list) and len(ours) == len(javas):
        for index, pair in enumerate(zip(ours, javas, strict=True)):
            yield from _mismatches(f"{path}/{index}", *pair)
    elif ours != javas:
        yield f"{path}: the gateway has {ours!r:.500}, and Java {javas!r:.500}"

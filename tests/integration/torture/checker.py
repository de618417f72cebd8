"""Judges a history by the gateway's promises. It looks at nothing else."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate, chain

from torture.history import (
    ACKNOWLEDGED,
    REFUSED,
    Commit,
    LeftLock,
    Lineage,
    Load,
    Pointer,
    Sighting,
    Step,
    grouped,
    of_type,
    outcome_of,
)
from torture.life_checker import check_life

# Every request of a run is valid, and no table that the writers share is ever dropped.
_POSSIBLE_STATUSES = {Commit: (None, 200, 409, 500, 503), Load: (200, 503)}
_TRANSFER_TIMEOUT = 30


@dataclass(frozen=True)
class Violation:
    rule: str
    event: object


def check(history):
    tables = grouped(of_type(Commit | Load | Pointer | Lineage, history), "table")
    lives = grouped(of_type(Step | Sighting, history), "table")
    return [
        *(Violation("left_lock", lock) for lock in of_type(LeftLock, history)),
        *(violation for events in tables.values() for violation in _check_table(events)),
        *(Violation(*broken) for events in lives.values() for broken in check_life(events)),
    ]


def loads_behind(history):
    """How many loads missed a commit, whether they were allowed to or not."""
    strict = [replace(event, allowed_age=0) if isinstance(event, Load) else event for event in history]
    return sum(violation.rule == "stale_load" for violation in check(strict))


def _check_table(events):
    yield from (Violation("missing_file", named) for named in of_type(Pointer, events) if not named.exists)
    for answer in of_type(Commit | Load, events):
        # A fault can hold back the end of a request for longer than the gateway waits.
        arrived_too_late = answer.status == 408 and answer.end - answer.start >= _TRANSFER_TIMEOUT
        if answer.status not in _POSSIBLE_STATUSES[type(answer)] and not arrived_too_late:
            yield Violation("wrong_status", answer)
        if "types incompatible" in answer.message:
            yield Violation("locked_out", answer)

    [lineage] = of_type(Lineage, events)
    commits = of_type(Commit, events)
    loads = [load for load in of_type(Load, events) if load.status == 200]
    timeline = _Timeline(lineage, commits, loads)
    yield from _check_commits(commits, lineage, timeline)
    yield from _check_loads(loads, timeline)


def _check_commits(commits, lineage, timeline):
    versions_made = Counter(chain(*lineage.commits))
    # A commit that is applied again changes nothing, so its file shows no commit.
    repeats = zip(lineage.files[1:], lineage.commits[1:], strict=True)
    yield from (Violation("doubled", file) for file, group in repeats if not group)
    for commit_id, copies in grouped(commits, "id").items():
        outcome = outcome_of(copies)
        # An append leaves two traces, and each must be there: its version, and its snapshot on main.
        traces = [versions_made[commit_id]]
        if copies[0].snapshot is not None:
            traces.append(lineage.snapshots.count(copies[0].snapshot))

        if max(traces) > 1:
            yield Violation("doubled", copies)
        if outcome == ACKNOWLEDGED and not all(traces):
            yield Violation("lost", copies)
        if outcome == REFUSED and any(traces):
            yield Violation("refused_but_present", copies)
        elif versions_made[commit_id] and any(_conflicts_with_itself(copy, timeline) for copy in copies):
            yield Violation("self_conflict", copies)


def _conflicts_with_itself(copy, timeline):
    """For a commit that landed. Main never moves back, so it landed before its requirement could fail."""
    known_landed = timeline.known_before(copy.start) >= timeline.version_of_commit[copy.id]
    return copy.status == 409 and (known_landed or copy.message.startswith("Requirement failed"))


def _check_loads(loads, timeline):
    for load in loads:
        # A gateway that lost its lock may land a version that the next holder then writes over. It does not
        # acknowledge that one, so a load that saw it is judged by the version before.
        seen = timeline.version_of_file.get(load.file, timeline.version_of_file.get(load.base))
        if seen is None:
            yield Violation("phantom_load", load)
        elif seen < timeline.known_before(load.start - load.allowed_age):
            yield Violation("stale_load", load)


class _Timeline:
    """Numbers a table's versions, and tells when clients came to know of each."""

    def __init__(self, lineage, commits, loads):
        self.version_of_file = {file: version for version, file in enumerate(lineage.files)}
        self.version_of_commit = {
            commit: version for version, group in enumerate(lineage.commits) for commit in group
        }
        acknowledged = [commit for commit in commits if commit.outcome == ACKNOWLEDGED]
        news = sorted(
            [(commit.end, self.version_of_commit.get(commit.id, 0)) for commit in acknowledged]
            + [(load.end, self.version_of_file.get(load.file, 0)) for load in loads]
        )
        self._times = [time for time, _ in news]
        self._newest = list(accumulate((version for _, version in news), max, initial=0))

    def known_before(self, time):
        """The newest version that had been acknowledged or loaded."""
        return self._newest[bisect_left(self._times, time)]

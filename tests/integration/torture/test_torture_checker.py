"""The torture run's checker, on histories made up for each of its rules."""

import io

import pytest

from torture.checker import check
from torture.history import (
    ACKNOWLEDGED,
    REFUSED,
    UNKNOWN,
    Commit,
    Fault,
    LeftLock,
    Lineage,
    Load,
    Pointer,
    Recorder,
    read_history,
)

OUTCOMES = {200: ACKNOWLEDGED, 500: UNKNOWN, None: UNKNOWN} | dict.fromkeys((400, 408, 409, 503), REFUSED)
MAIN_MOVED = "Requirement failed: branch main has changed"
LOCK_BUSY = "Timed out waiting for the lock"


def commit(name, status, during=(1, 2), snapshot=None, message="", table="t"):
    return Commit(table, name, snapshot, "rest", *during, OUTCOMES[status], status, message)


def load(version, during, base=None, allowed_age=0):
    return Load("t", *during, 200, f"v{version}", base, allowed_age=allowed_age)


def ending(*commits, snapshots=(), table="t"):
    """The table was created as v0, and these groups made v1 and onwards. A letter stands for a commit."""
    files = [f"v{version}" for version in range(len(commits) + 1)]
    return Lineage(table, files, [[], *map(list, commits)], list(snapshots))


CLEAN = {
    "acknowledged and present": [commit("a", 200, snapshot=7), ending("a", snapshots=[7])],
    "a group": [commit("a", 200), commit("b", 200), load(1, (3, 4)), ending("ab")],
    "refused and absent": [commit("a", 409), commit("b", 503), ending()],
    "unknown either way": [commit("a", 500), commit("b", 500), commit("c", None), ending("a", "c")],
    "both copies acknowledged": [commit("a", 200), commit("a", 200, (3, 4)), ending("a")],
    "a 503 speaks for its own copy": [commit("a", 200), commit("a", 503, (3, 4)), ending("a")],
    "a copy refused before another landed": [
        commit("a", 409, message=LOCK_BUSY),
        commit("a", 200, (3, 4)),
        ending("a"),
    ],
    "loads during a commit": [commit("a", 200, (1, 6)), load(0, (2, 3)), load(1, (4, 5)), ending("a")],
    "a load within its bound": [commit("a", 200), load(0, (3, 4), allowed_age=1.5), ending("a")],
    "a slow load": [load(0, (0, 9)), commit("a", 200), ending("a")],
    "an unknown commit landing late": [commit("a", 500), load(0, (3, 4)), ending("a")],
    "a glimpse of an unknown commit": [commit("a", 500), load("x", (3, 4), base="v0"), ending()],
    "a request that was held back": [commit("a", 408, (1, 31)), ending()],
    "a load turned away": [Load("t", 1, 2, 503), ending()],
    "a Thrift writer that timed out": [commit("a", None, message=LOCK_BUSY), ending()],
    "another table's commit": [
        commit("a", 200, table="u"),
        load(0, (3, 4)),
        ending(),
        ending("a", table="u"),
    ],
}

FLAWED = {
    "lost": {
        "absent": [commit("a", 200), commit("b", 200), ending("b")],
        "its snapshot is off main": [commit("a", 200, snapshot=7), ending("a")],
        "only a resend was acknowledged": [commit("a", None), commit("a", 200), ending()],
    },
    "doubled": {
        "acknowledged": [commit("a", 200), commit("b", 200), ending("a", "b", "a")],
        "unknown": [commit("a", 500), ending("a", "a")],
        "a file that shows no commit": [commit("a", 200), ending("a", "")],
        "its manifest is listed twice": [commit("a", 200, snapshot=7), ending("a", snapshots=[7, 7])],
    },
    "refused_but_present": {
        "409": [commit("a", 409), ending("a")],
        "503": [commit("a", 503), ending("a")],
        "only its snapshot": [commit("a", 409, snapshot=7), ending(snapshots=[7])],
        "every copy": [commit("a", 503), commit("a", 409), ending("a")],
    },
    "self_conflict": {
        "by its requirement": [commit("a", None), commit("a", 409, message=MAIN_MOVED), ending("a")],
        "after it landed": [commit("a", 200), commit("a", 409, (3, 4), message=LOCK_BUSY), ending("a")],
    },
    "stale_load": {
        "after a commit": [commit("a", 200), load(0, (3, 4)), ending("a")],
        "beyond its bound": [commit("a", 200), load(0, (3, 4), allowed_age=0.5), ending("a")],
        "after a load": [commit("a", 500), load(1, (3, 4)), load(0, (5, 6)), ending("a")],
        "after answers out of order": [
            commit("a", 200, (1, 4)),
            commit("b", 200, (2, 3)),
            load(1, (5, 6)),
            ending("a", "b"),
        ],
        "on a side track": [commit("a", 200), load("x", (3, 4), base="v0"), ending("a")],
    },
    "phantom_load": {"far from the lineage": [load("y", (1, 2), base="vx"), ending()]},
    "missing_file": {"named": [Pointer("t", "v0", exists=False), ending()]},
    "locked_out": {"by stale columns": [commit("a", None, message="have types incompatible"), ending()]},
    "left_lock": {"at the end": [LeftLock("t", 12), ending()]},
    "wrong_status": {
        "commit": [commit("a", 400), ending()],
        "an early timeout": [commit("a", 408), ending()],
        "load": [Load("t", 1, 2, 404), ending()],
    },
}


@pytest.mark.parametrize("name", CLEAN)
def test_what_the_promises_allow_is_passed(name):
    assert check(CLEAN[name]) == []


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule in FLAWED for name in FLAWED[rule]])
def test_each_flaw_breaks_its_own_rule(rule, name):
    assert [violation.rule for violation in check(FLAWED[rule][name])] == [rule]


def test_a_history_is_read_back_as_it_was_recorded():
    events = [commit("a", 200), commit("a", 200), commit("b", 500), load(1, (3, 4)), ending("a")]
    events += [Fault("stopped", "gateway-1", 1, 2), Pointer("t", "v1", exists=True), LeftLock("t", 12)]
    stream = io.StringIO()
    recorder = Recorder(stream)
    for event in events:
        recorder.record(event)
    assert read_history(stream.getvalue().splitlines()) == events
    assert recorder.acknowledged() == 1

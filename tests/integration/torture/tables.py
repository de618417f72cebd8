"""The tables of a run: which are in use, what is committed to them, and how they ended."""

import itertools
import json
import threading
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from pyiceberg.exceptions import TableAlreadyExistsError
from pyiceberg.schema import Schema

from hive_side import HiveSide
from real_appends import REBASE, head_of, manifests_of, real_append, snapshot_in
from rest_client import SCHEMA, append, field, local_path, set_properties, set_schema, struct
from torture.estate import THRIFT_FAILURES
from torture.history import Lineage, Pointer

# Writers that only lock and writers that only send the condition overwrite each other, with or without a
# gateway. So a table has Thrift writers of one guard, and tells Java which.
LOCK = "lock"
CONDITION = "condition"

# An append has its id under this key of its summary. Any other commit sets a property that starts with it.
_MADE_BY = "made-by"

_REBASING_SHARE = 3  # One table in so many rebases appends.

# Keeps files small. Java must also find a commit of uncertain fate in the log, which has room for 100.
_COMMITS_PER_TABLE = 70

# Beyond this many writers, others go elsewhere. Otherwise a blocked table would soon have trapped them all.
_CROWD = 3
_CROWD_WHILE_BLOCKED = 2
_SECONDS_UNTIL_BLOCKED = 1

_SCHEMA = struct(*SCHEMA["fields"], field(3, "place", struct(field(4, "city", "string"))))

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Proposal:
    table: str
    id: str
    snapshot: int | None
    body: dict
    changes_schema: bool = False
    key: str | None = None

    def with_key(self):
        """A commit without a snapshot also gets an update that shows if it is applied again after another."""
        more = [] if self.snapshot else [set_properties(**{"last-keyed": self.id})]
        return replace(self, key=str(uuid.uuid4()), body=self.body | {"updates": self.body["updates"] + more})


def propose_append(table, metadata):
    """What engines send. Where appends are not rebased, it has a further update."""
    commit_id = f"c{next(_numbers)}"
    if REBASE.items() <= metadata["properties"].items():
        body = real_append(metadata | {"refs": metadata.get("refs", {})})
    else:
        updates = append(metadata)
        parent = updates[0]["snapshot"].get("parent-snapshot-id")
        requirement = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}
        body = {"requirements": [requirement], "updates": [*updates, set_properties(appended="yes")]}
    snapshot_in(body)["summary"][_MADE_BY] = commit_id
    return Proposal(table, commit_id, snapshot_in(body)["snapshot-id"], body)


def propose_blindly(table):
    """With no requirement, nothing stops it from being applied twice."""
    commit_id = f"c{next(_numbers)}"
    return Proposal(table, commit_id, None, {"requirements": [], "updates": [_mark(commit_id)]})


def _mark(commit_id):
    return set_properties(**{f"{_MADE_BY}.{commit_id}": "yes"})


def propose_schema_change(table, metadata, dice):
    """One of the three kinds that a stock Hive 2.3 refuses."""
    commit_id, new_id = f"c{next(_numbers)}", metadata["last-column-id"] + 1
    schema_id = metadata["current-schema-id"]
    fields = next(schema["fields"] for schema in metadata["schemas"] if schema["schema-id"] == schema_id)
    new = field(new_id, f"c{new_id}", dice.choice(["int", "string", "date", "binary"]))
    *flat, nested = fields
    match dice.choice(["drop", "insert", "nest"] if len(flat) > 1 else ["insert", "nest"]):
        case "drop":
            fields = fields[1:]
        case "insert":
            fields = [flat[0], new, *fields[1:]]
        case "nest":
            fields = [*flat, nested | {"type": struct(*nested["type"]["fields"], new)}]
    body = {
        "requirements": [
            {"type": "assert-current-schema-id", "current-schema-id": schema_id},
            {"type": "assert-last-assigned-field-id", "last-assigned-field-id": new_id - 1},
        ],
        "updates": [*set_schema(struct(*fields)), _mark(commit_id)],
    }
    return Proposal(table, commit_id, None, body, changes_schema=True)


def base_of(metadata):
    log = metadata.get("metadata-log")
    return log[-1]["metadata-file"] if log else None


class Tables:
    """Keeps a table in use for each of `guards`."""

    def __init__(self, metastores, db, guards, recorder):
        self._metastores = metastores
        self._db = db
        self._recorder = recorder
        self._lock = threading.Lock()
        self._arrivals = defaultdict(list)
        self._created = []
        metastores.ask(lambda hive: hive.pyiceberg().create_namespace(db))
        self._in_use = {self._create(guard): guard for guard in guards}

    def any(self, dice):
        with self._lock:
            return dice.choice(list(self._in_use))

    def is_in_use(self, table):
        with self._lock:
            return table in self._in_use

    def visit(self, dice, guard=None):
        """Chooses a table, mostly one that nobody is writing, and stays at it."""
        with self._lock:
            suitable = [table for table, its_guard in self._in_use.items() if guard in (None, its_guard)]
            free = [table for table in suitable if not self._arrivals[table]] if dice.random() < 0.7 else []
            return self.stay(dice.choice(free or list(filter(self._has_room, suitable)) or suitable))

    @contextmanager
    def stay(self, table):
        with self._lock:
            self._arrivals[table].append(arrival := time.monotonic())
        try:
            yield table
        finally:
            with self._lock:
                self._arrivals[table].remove(arrival)

    def replace_full_ones(self):
        for table, guard in list(self._in_use.items()):
            if self._recorder.acknowledged(table) >= _COMMITS_PER_TABLE:
                # After a database fault, the metastore can repeat a create and find the table that it made.
                with suppress(*THRIFT_FAILURES, TableAlreadyExistsError):  # The next round tries again.
                    successor = self._create(guard)
                    with self._lock:
                        self._in_use[successor] = self._in_use.pop(table)

    def record_lineages(self):
        for table in self._created:
            self._recorder.record(self._trace(table))

    def _has_room(self, table):
        arrivals = self._arrivals[table]
        is_blocked = arrivals and time.monotonic() - arrivals[0] > _SECONDS_UNTIL_BLOCKED
        return len(arrivals) < (_CROWD_WHILE_BLOCKED if is_blocked else _CROWD)

    def _create(self, guard):
        def create(hive):
            table = f"t{next(_numbers)}"
            properties = {"engine.hive.lock-enabled": str(guard == LOCK).lower()}
            if len(self._created) % _REBASING_SHARE == 0:
                properties |= REBASE
            hive.pyiceberg().create_table(
                (self._db, table), Schema.model_validate(_SCHEMA), properties=properties
            )
            hive.entry(self._db, table)  # The metastore may have rolled it back.
            return table

        self._created.append(self._metastores.ask(create))
        return self._created[-1]

    def _trace(self, table):
        """Follows the files back from the one that the metastore names."""
        versions = {}
        file = self._metastores.ask(HiveSide.pointer, self._db, table)
        while file and local_path(file).exists():
            versions[file] = json.loads(local_path(file).read_bytes())
            file = base_of(versions[file])
        if file:
            self._recorder.record(Pointer(table, file, exists=False))
        files = list(reversed(versions))
        if not files:
            return Lineage(table, [], [], [])
        marks = [_commits_in(versions[file]) for file in files]
        commits = [sorted(after - before) for before, after in itertools.pairwise([set(), *marks])]
        last = versions[files[-1]]
        rebased = sum("verglas.rebased-from" in each["summary"] for each in last.get("snapshots", []))
        return Lineage(table, files, commits, _with_their_manifests(_snapshots_on_main(last), last), rebased)


def _commits_in(metadata):
    marks = {key.removeprefix(f"{_MADE_BY}.") for key in metadata["properties"] if key.startswith(_MADE_BY)}
    return marks | {each["summary"][_MADE_BY] for each in metadata.get("snapshots", [])}


def _with_their_manifests(snapshots, metadata):
    """On a table with real manifests, lists a snapshot once for each of its manifests that the head has."""
    if not snapshots or not REBASE.items() <= metadata["properties"].items():
        return snapshots
    numbered = {(each["snapshot-id"], each["sequence-number"]) for each in metadata["snapshots"]}
    listed = [(each.added_snapshot_id, each.sequence_number) for each in manifests_of(head_of(metadata))]
    return [manifest[0] for manifest in reversed(listed) if manifest in numbered and manifest[0] in snapshots]


def _snapshots_on_main(metadata):
    parents = {each["snapshot-id"]: each.get("parent-snapshot-id") for each in metadata.get("snapshots", [])}
    snapshots = []
    snapshot = metadata.get("current-snapshot-id")
    while snapshot in parents:
        snapshots.append(snapshot)
        snapshot = parents.pop(snapshot)
    return snapshots[::-1]

"""Takes one table after another from its create to its expiry, through every replica and under the faults.

Requests have keys, and are resent until their answer is final. After each step the table is looked at over
Thrift. `life_checker.py` judges what was seen.
"""

import itertools
import json
import time
import uuid
from contextlib import suppress

from hive_metastore.ttypes import NoSuchObjectException

from rest_client import SCHEMA, local_path, renaming, set_properties
from torture.history import EXPIRED, GONE, KEPT, Sighting, Step
from torture.rest_clients import Session
from undoing import copy_of, kept_drops, rows_of, run_command, whole_append

_SPARE_SECONDS = 300
_TRIES_FOR_A_WHOLE_LIFE = 5
_BAD = {"bad": "yes"}

_numbers = itertools.count(1)


def live_lives(run, dice):
    """Goes on until the run is over, and until a table has been restored before it expired."""
    lives = []
    while not run.over.is_set() or (
        not any(life.was_restored for life in lives) and len(lives) < _TRIES_FOR_A_WHOLE_LIFE
    ):
        lives.append(life := Life(run, dice))
        life.live(first_purges=dice.random() < 0.5, last_purges=len(lives) % 2 == 1)
        run.over.wait(run.plan.keep_for / 8)
    for life in lives:
        life.await_expiry()


class Life:
    def __init__(self, run, dice):
        self._run, self._dice = run, dice
        self._table = self._name = f"life{next(_numbers)}"
        self._names = [self._table, f"{self._table}_renamed", f"{self._table}_restored"]
        self._tables = f"namespaces/{run.db}/tables"
        self._patience = run.plan.longest_dead_lock + _SPARE_SECONDS
        self._files = set()
        self._file = self._metadata = None
        self.was_restored = False

    def live(self, *, first_purges, last_purges):
        first, renamed, restored = self._names
        db = self._run.db
        body = {"name": first, "schema": SCHEMA, "properties": {"gc.enabled": "true"}}
        self._request("create", "POST", self._tables, body, name=first)
        self._append()
        good_file = self._file
        self._request(
            "rename", "POST", "tables/rename", renaming(f"{db}.{first}", f"{db}.{renamed}"), renamed
        )
        self._name = renamed
        self._append()
        self._request("spoil", "POST", self._path, {"requirements": [], "updates": [set_properties(**_BAD)]})
        self._command("rollback", ["--to", good_file, "--apply"], lambda seen: not seen.is_spoilt)
        self._drop(first_purges)
        name = self._dice.choice([renamed, restored])
        seen = self._command("undrop", ["--as", name], lambda seen: seen.places != [KEPT], name)
        if seen.places == [name]:
            self._name, self.was_restored = name, True
            self._append()
            self._drop(last_purges)

    def await_expiry(self):
        deadline = time.monotonic() + self._run.plan.keep_for + self._patience
        while self._look().places != [GONE] and time.monotonic() < deadline:
            time.sleep(0.5)

    @property
    def _path(self):
        return f"{self._tables}/{self._name}"

    def _append(self):
        body, files = whole_append(self._metadata)
        self._request("append", "POST", self._path, body, adds=files)

    def _drop(self, purges):
        action = "purge" if purges else "drop"
        self._request(action, "DELETE", f"{self._path}?purgeRequested={str(purges).lower()}")

    def _request(self, action, method, path, body=None, name="", adds=()):
        """Only a commit may be refused, when it cannot get its lock. It is then sent with another key."""
        for _ in self._tries(action):
            start, key = time.monotonic(), str(uuid.uuid4())
            status, message = self._send_until_final(action, method, path, body, key)
            if status < 300:
                self._files.update(adds)
                if self._dice.random() < 0.5:  # The client has not heard the answer.
                    status, message = self._send_until_final(action, method, path, body, key)
            self._record(action, name, start, status, message)
            self._look()
            if status != 409 or action not in ("append", "spoil"):
                assert status < 300, f"{action} of {self._table}: {status} {message}"
                return

    def _send_until_final(self, action, *request):
        for _ in self._tries(action):
            with Session(self._run, self._dice.choice(self._run.replicas)) as session:
                status, message = session.send_with_key(*request)
            if status not in (None, 408) and status < 500:
                break
        return status, message

    def _command(self, action, arguments, is_over, name=""):
        """Runs it again after a failure, as an operator would. Returns the last sighting."""
        for _ in self._tries(action):
            start = time.monotonic()
            result = run_command(self._run.command_config, action, f"{self._run.db}.{self._name}", *arguments)
            self._record(action, name, start, result.status, result.message)
            if is_over(seen := self._look()) or result.status == 200:
                break
        return seen

    def _tries(self, action):
        deadline = time.monotonic() + self._patience
        while True:
            yield
            assert time.monotonic() < deadline, f"{action} of {self._table} never succeeds"
            time.sleep(0.1)

    def _record(self, action, name, start, status, message):
        expires = start + self._run.plan.keep_for if action in ("drop", "purge") else None
        self._run.recorder.record(Step(self._table, action, status, name, expires, message))

    def _look(self):
        """Reads until two readings agree, because a reading takes several calls and expiry does not wait."""
        last = None
        while (seen := self._run.metastores.ask(self._read)) != last:
            last = seen
        self._run.recorder.record(sighting := Sighting(self._table, time.monotonic(), **seen))
        return sighting

    def _read(self, hive):
        found = []
        for name in self._names:
            with suppress(NoSuchObjectException):
                found.append((name, hive.pointer(self._run.db, name)))
        with suppress(NoSuchObjectException):  # The first drop creates the database.
            drops = kept_drops(hive, self._run.db, *self._names)
            found += [(EXPIRED if drop.record["expired"] else KEPT, drop.file) for drop in drops]
        places = [place for place, _ in found] or [GONE]
        if found:
            self._file = found[0][1]
            self._files.add(pointed := local_path(self._file))
            for file in (pointed, copy_of(pointed)):
                with suppress(FileNotFoundError):
                    self._metadata = json.loads(file.read_bytes())
        present = sum(file.exists() or (places == [KEPT] and copy_of(file).exists()) for file in self._files)
        metadata = self._metadata or {}
        return {
            "places": places,
            "uuid": metadata.get("table-uuid", ""),
            "commits": len(metadata.get("metadata-log", [])),
            "rows": rows_of(metadata),
            "is_spoilt": _BAD.items() <= metadata.get("properties", {}).items(),
            "files_present": present,
            "files_missing": len(self._files) - present,
        }

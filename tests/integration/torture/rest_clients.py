"""Clients of the gateways. They use http.client, because a run has little CPU to spare."""

import json
import time
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPException

from torture.estate import MAX_STALENESS
from torture.history import ACKNOWLEDGED, REFUSED, UNKNOWN, Commit, Load
from torture.tables import base_of, propose_append, propose_blindly, propose_schema_change

REST = "rest"
BLIND_SHARE = 0.25
KEYED_SHARE = 0.5
_SCHEMA_SHARE = 0.03
_STREAK_SHARE = 0.75
_BURST = 5

_BROKEN = (OSError, HTTPException)


class Session:
    """A connection to one gateway, which is opened again when it breaks. Records all that it is told."""

    def __init__(self, run, replica, catalog="lake"):
        self._run = run
        self._catalog = catalog
        self._http = HTTPConnection("127.0.0.1", replica.port, timeout=90)
        self._commit = None
        self._unsent = b""
        self.committed = None
        """The table's metadata, as the reply to the last acknowledged commit gave it."""

    def load(self, table):
        """The table's metadata, or None."""
        start = time.monotonic()
        try:
            self._http.request("GET", self._path(table))
            status, reply, headers = self._read_reply()
        except _BROKEN:
            self._http.close()
            return None
        if status == 200:
            seen = {"file": reply["metadata-location"], "base": base_of(reply["metadata"])}
            if self._catalog == "mirror":
                seen["allowed_age"] = max(MAX_STALENESS, int(headers.get("X-Verglas-Stale-Ms", 0)) / 1000)
        else:
            seen = {"message": reply["error"]["message"]}
        self._run.recorder.record(Load(table, start, time.monotonic(), status, **seen))
        return reply.get("metadata")

    def send(self, proposal, hold_back=0):
        """Returns whether it went out. The last `hold_back` bytes wait for `answer`."""
        body = json.dumps(proposal.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        if proposal.key:
            headers["Idempotency-Key"] = proposal.key
        self._commit = (proposal, time.monotonic())
        self._unsent = body[len(body) - hold_back :]
        try:
            self._http.request("POST", self._path(proposal.table), body[: len(body) - hold_back], headers)
        except ConnectionRefusedError:
            self._commit = None
            self._http.close()
        except _BROKEN:
            self.hang_up()
        return self._commit is not None

    def answer(self):
        """The status of the commit that was sent, or None."""
        try:
            self._http.send(self._unsent)
            status, reply, _ = self._read_reply()
        except _BROKEN:
            self.hang_up()
            return None
        if status == 200:
            self.committed = reply["metadata"]
            self._record(ACKNOWLEDGED, status)
        else:
            outcome = REFUSED if status < 500 or status == 503 else UNKNOWN
            self._record(outcome, status, reply["error"]["message"])
        return status

    def commit(self, proposal):
        return self.answer() if self.send(proposal) else None

    def send_with_key(self, method, path, body, key):
        """Sends any write, and records nothing. Returns its status, or None, and the error's message."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        try:
            self._http.request(method, f"/v1/{self._catalog}/{path}", body and json.dumps(body), headers)
            status, reply, _ = self._read_reply()
        except _BROKEN:
            self._http.close()
            return None, ""
        return status, reply["error"]["message"] if status >= 300 else ""

    def hang_up(self):
        self._http.close()
        if self._commit:
            self._record(UNKNOWN)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def _record(self, *answer):
        (proposal, start), self._commit = self._commit, None
        what = (proposal.table, proposal.id, proposal.snapshot)
        traits = {"changes_schema": proposal.changes_schema, "has_key": proposal.key is not None}
        commit = Commit(*what, REST, start, time.monotonic(), *answer, **traits)
        self._run.recorder.record(commit)

    def _path(self, table):
        return f"/v1/{self._catalog}/namespaces/{self._run.db}/tables/{table}"

    def _read_reply(self):
        response = self._http.getresponse()
        return response.status, json.loads(response.read() or "{}"), response.headers


def commit_until_final(run, dice, session, proposal):
    """Resends a commit with a key to any replica, as Java does behind a load balancer."""
    status = session.commit(proposal)
    while status in (None, 408, 500, 503) and not run.over.wait(0.1):
        with Session(run, dice.choice(run.replicas)) as other:
            status = other.commit(proposal)
        session.committed = other.committed
    return status


def write_over_rest(run, dice, replica, sends_keys):
    def send(proposal):
        if sends_keys:
            return commit_until_final(run, dice, session, proposal.with_key())
        return session.commit(proposal)

    def commit(table, metadata):
        if dice.random() < BLIND_SHARE:
            return send(propose_blindly(table))
        metadata = metadata or session.load(table)
        if metadata and dice.random() < _SCHEMA_SHARE:
            return send(propose_schema_change(table, metadata, dice))
        return metadata and send(propose_append(table, metadata))

    with Session(run, replica) as session:
        while not run.over.is_set():
            with run.tables.visit(dice) as table:
                status = commit(table, None)
            # As a streaming job does, it often goes on from the reply without loading the table again.
            while status == 200 and dice.random() < _STREAK_SHARE and run.tables.is_in_use(table):
                with run.tables.stay(table):
                    status = commit(table, session.committed)
            if status not in (200, 409):
                time.sleep(0.05)


def write_in_bursts(run, dice):
    """Sends several commits for one table to one gateway at once, so that it groups and rebases them."""
    while not run.over.wait(0.5):
        replica = dice.choice(run.replicas)
        with run.tables.visit(dice) as table, ExitStack() as running:
            sessions = [running.enter_context(Session(run, replica)) for _ in range(_BURST)]
            if metadata := sessions[0].load(table):
                proposals = [
                    propose_blindly(table) if dice.random() < BLIND_SHARE else propose_append(table, metadata)
                    for _ in sessions
                ]
                proposals = [each.with_key() if dice.random() < KEYED_SHARE else each for each in proposals]
                for session in [
                    each for each, proposal in zip(sessions, proposals, strict=True) if each.send(proposal)
                ]:
                    session.answer()


def read_over_rest(run, dice, replica, catalog):
    with Session(run, replica, catalog) as session:
        while not run.over.wait(0.7):
            table = run.tables.any(dice)
            session.load(table)
            # Only a second load within `max_staleness` can be served without asking the metastore.
            time.sleep(0.2)
            session.load(table)

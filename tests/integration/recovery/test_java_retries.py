"""Java's RESTCatalog resends its writes through deploy/haproxy.cfg, and each is applied exactly once."""

import itertools
import json
import threading
from contextlib import ExitStack

import pytest

from balancer import haproxy
from env.gateway import Gateway
from env.java_catalog import JavaError
from env.java_jobs import JavaJobs
from env.lossy_relay import LossyRelay
from env.thrift_proxy import ThriftProxy
from rest_client import eventually, local_path, ok

pytestmark = pytest.mark.full

JOBS = 4
REPEAT = "an earlier copy of this request had been applied"
WRITES = {
    *(f"{verb}_{kind}" for verb in ("create", "commit", "rename", "drop") for kind in ("table", "view")),
    *(f"{verb}_namespace" for verb in ("create", "update", "drop")),
}
ALTER = "alter_table_with_environment_context"

# A replica is killed at each of these calls to the metastore, after or before the call takes effect.
KILLS = [
    (ALTER, "after"),
    ("create_table", "after"),
    ("drop_table", "after"),
    ("alter_database", "after"),
    (ALTER, "before"),
]


class Replica:
    """A gateway that keeps its addresses and its audit file when it is restarted."""

    def __init__(self, gateway, proxy, audit_file):
        self.gateway = gateway
        self._proxy = proxy
        self._audit_file = audit_file

    def kill_at(self, method, moment):
        """Arranges a SIGKILL at the next call of `method`. Returns an event that is set after the kill."""
        killed = threading.Event()

        def kill(call):
            if moment == "after":
                call.forward()
            self.gateway.kill()
            killed.set()

        self._proxy.intercept(method, kill)
        return killed

    def repeats(self):
        """Returns the audit lines of the requests that were recognised as copies."""
        *lines, _unfinished = self._audit_file.read_text().split("\n")
        return [line for line in map(json.loads, lines) if line.get("reason") == REPEAT]


@pytest.fixture
def replicas(tmp_path, settings, metastore, new_address):
    def start(name):
        proxy, audit_file = running.enter_context(ThriftProxy(metastore.port)), tmp_path / f"{name}.audit"
        # A killed replica leaves its locks behind, and by default they last a minute or more.
        config = settings(proxy.uri, metastore={"dead_lock_age": "4s", "clear_dead_locks": True})
        config["audit"] = {"file": str(audit_file)}
        gateway = Gateway(tmp_path / name, config=config, listen=new_address(), ops_listen=new_address())
        return Replica(running.enter_context(gateway), proxy, audit_file)

    with ExitStack() as running:
        yield {name: start(name) for name in ("gateway-1", "gateway-2")}


@pytest.fixture
def relay(tmp_path, new_address, replicas):
    address, gateways = new_address(), {name: replica.gateway for name, replica in replicas.items()}
    with haproxy(tmp_path, address, gateways), LossyRelay(address) as server:
        yield server


@pytest.fixture
def java(tmp_path, relay):
    with JavaJobs(tmp_path, relay.url) as jobs:
        yield jobs


def data_files(catalog, table):
    """Reads the manifest list and the manifests, and returns the names of the data files."""
    return sorted(
        local_path(task.file.file_path).stem for task in catalog.load_table(table).scan().plan_files()
    )


def check_snapshots(metadata, appends):
    assert len(metadata["snapshots"]) == metadata["last-sequence-number"] == appends
    assert all(local_path(snapshot["manifest-list"]).exists() for snapshot in metadata["snapshots"])


def check_history(table, *, appends, other_commits):
    check_snapshots(table["metadata"], appends)
    assert len(table["metadata"]["metadata-log"]) == appends + other_commits


def check_shared_history(metadata, rounds):
    """Concurrent commits may share a metadata file, but a file with no new commit shows a repeat."""

    def commits_in(version):
        property_commits = sum(int(version["properties"].get(job, -1)) + 1 for job in rounds)
        return len(version.get("snapshots", [])) + property_commits

    check_snapshots(metadata, sum(rounds.values()))
    files = [local_path(entry["metadata-file"]) for entry in metadata["metadata-log"]]
    counts = [commits_in(json.loads(file.read_text())) for file in files] + [commits_in(metadata)]
    assert counts == sorted(set(counts))
    assert (counts[0], counts[-1]) == (0, 2 * sum(rounds.values()))


def check_namespace_of_job(rest, over_rest, namespace, rounds):
    assert set(rest.tables(namespace)) == {f"table_{number}" for number in range(rounds)}
    assert set(rest.views(namespace)) == {f"view_{number}" for number in range(rounds)}
    properties = ok(rest.send("GET", f"namespaces/{namespace}"))["properties"]
    assert properties["round"] == str(rounds - 1)
    assert "passing" not in properties
    assert rest.send("GET", f"namespaces/{namespace}_scratch").status_code == 404

    for number in range(rounds):
        table = rest.load(namespace, f"table_{number}")
        check_history(table, appends=2, other_commits=2)
        columns = [[field["name"] for field in schema["fields"]] for schema in table["metadata"]["schemas"]]
        assert columns == [["id"], ["id", "added"]]
        assert table["metadata"]["properties"]["round"] == str(number)
        assert data_files(over_rest, f"{namespace}.table_{number}") == ["first", "second"]

        view = ok(rest.try_load_view(namespace, f"view_{number}"))
        assert [entry["version-id"] for entry in view["metadata"]["version-log"]] == [1, 2]
        assert view["metadata"]["properties"]["round"] == str(number)
        # A view has no metadata log, but the name of its file counts its commits.
        assert local_path(view["metadata-location"]).name.startswith("00002-")


def test_no_job_fails_and_nothing_is_applied_twice(
    replicas, relay, java, rest, over_rest, hive, db, new_name
):
    def wait_for(condition):
        eventually(lambda: condition() or (java.has_failed() and java.finish()), seconds=90)

    def lock_ids():
        return {lock.lockid for lock in hive.locks(None)}

    # The jobs compete for this table, so they need more retries after real conflicts than the default four.
    limits = {"commit.retry.num-retries": "50", "write.metadata.previous-versions-max": "10000"}
    rest.create(db, "shared", properties=limits)
    namespaces, earlier_locks = [new_name() for _ in range(JOBS)], lock_ids()
    for namespace in namespaces:
        java.start(namespace, f"{db}.shared")

    for (method, moment), replica in zip(KILLS, itertools.cycle(replicas.values())):
        wait_for(replica.kill_at(method, moment).is_set)
        left_behind = lock_ids() - earlier_locks
        assert left_behind
        replica.gateway.start()
        wait_for(lambda locks=left_behind: not locks & lock_ids())
    rounds = dict(zip(namespaces, java.finish(), strict=True))

    for namespace, count in rounds.items():
        check_namespace_of_job(rest, over_rest, namespace, count)
    shared, total = rest.load(db, "shared"), sum(rounds.values())
    check_shared_history(shared["metadata"], rounds)
    appended = [f"{namespace}_{number}" for namespace, count in rounds.items() for number in range(count)]
    assert data_files(over_rest, f"{db}.shared") == sorted(appended)
    assert {name: int(shared["metadata"]["properties"][name]) + 1 for name in rounds} == rounds

    repeats = [line for replica in replicas.values() for line in replica.repeats()]
    print(f"{total} rounds, {len(relay.lost_keys)} lost replies and {len(repeats)} recognised copies")
    assert {line["action"] for line in repeats} == WRITES
    assert all(replica.repeats() for replica in replicas.values())
    assert len(repeats) >= len(relay.lost_keys)


def test_a_rename_between_two_copies_of_an_append_spares_its_files(tmp_path, relay, rest, over_rest, db):
    rest.create(db, "t")
    relay.on_loss = lambda: ok(rest.try_rename(f"{db}.t", f"{db}.renamed"), 204)

    # Every later copy gets the same answer, and the default five resends would take half a minute.
    with (
        JavaJobs(tmp_path, relay.url, {"rest.client.max-retries": "1"}) as java,
        pytest.raises(JavaError, match=r"CommitStateUnknownException.*may have been applied before"),
    ):
        java.append(f"{db}.t", "only")

    assert len(relay.lost_keys) == 1
    check_history(rest.load(db, "renamed"), appends=1, other_commits=0)
    assert data_files(over_rest, f"{db}.renamed") == ["only"]

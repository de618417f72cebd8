"""`server.max_memory`, at a small scale. The benchmark has the full sizes, under a real cap."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from bench.large_tables import LargeTables
from env.gateway import gateway_binary
from rest_client import eventually, local_path, ok, refused, set_properties

BUDGET = 128 * 2**20


@pytest.fixture(scope="module", autouse=True)
def _without_sanitizers():
    if re.search(b"lib[at]san", gateway_binary().read_bytes()):
        pytest.skip("A sanitizer's own memory exceeds these budgets")


@pytest.fixture
def tables(metastore, db):
    return LargeTables(metastore, db)


@pytest.fixture
def start(start_gateway, settings):
    """Starts gateways with the budget, and checks at the end that none has outgrown it."""
    started = []

    def start_one(server=None, **catalog):
        started.append(
            start_gateway(settings(server={"max_memory": f"{BUDGET}B", **(server or {})}, **catalog))
        )
        return started[-1]

    yield start_one
    assert max(resident(rest, "VmHWM") for rest in started) <= BUDGET * 1.1


def resident(rest, which="VmRSS"):
    status = Path(f"/proc/{rest.gateway.process.pid}/status").read_text()
    return int(re.search(rf"{which}:\s+(\d+)", status)[1]) * 1024


def raw(db, name, body=None):
    head = f"{'POST' if body else 'GET'} /v1/namespaces/{db}/tables/{name} HTTP/1.1\r\n"
    return f"{head}Content-Length: {len(body or '')}\r\n\r\n{body or ''}".encode()


def status_of(connect, rest, request):
    """Reads the reply without parsing it, which would take longer than the gateway does."""
    wire = connect(rest).send(request)
    status, headers = wire.head()
    assert len(wire.input.read(int(headers["Content-Length"]))) == int(headers["Content-Length"])
    return status


def at_once(request, subjects):
    with ThreadPoolExecutor(len(subjects)) as pool:
        return list(pool.map(request, subjects))


CHANGE = json.dumps({"updates": [set_properties(a="1")]})


@pytest.mark.parametrize("body", [None, CHANGE], ids=["loads", "commits"])
def test_large_tables_are_served_in_turn(start, connect, tables, db, body):
    names = tables.with_history(8, megabytes=11)  # With more locks at once, Hive on Derby deadlocks.
    rest = start()
    assert at_once(lambda name: status_of(connect, rest, raw(db, name, body)), names) == [200] * 8
    assert rest.gateway.metric("verglas_memory_waits_total") > 0
    assert rest.gateway.metric("verglas_memory_refusals_total") == 0


def test_commits_with_large_bodies_do_not_wait_for_each_other(start, connect, tables, db):
    names = tables.with_history(8, megabytes=11)
    change = json.dumps({"updates": [set_properties(a="1")], "padding": [0] * 80_000})
    rest = start()
    assert at_once(lambda name: status_of(connect, rest, raw(db, name, change)), names) == [200] * 8


def test_bodies_that_are_only_announced_take_nothing(start, connect, tables, db):
    (name,) = tables.with_history(1, megabytes=11)
    rest = start()
    for path, size in [("namespaces", 4_000_000), ("oauth/tokens", 65_000)] * 40:
        connect(rest).send(f"POST /v1/{path} HTTP/1.1\r\nContent-Length: {size}\r\n\r\n{{".encode())
    assert status_of(connect, rest, raw(db, name)) == 200
    assert rest.gateway.metric("verglas_memory_waits_total") == 0


def test_a_commit_that_waits_for_a_lock_holds_up_no_other_table(start, connect, tables, hive, db):
    locked, other = tables.with_history(2, megabytes=14)
    rest, lock_id = start(), hive.lock(db, locked)
    holds = {"type": "assert-current-schema-id", "current-schema-id": 0}
    waiting = connect(rest).send(raw(db, locked, json.dumps({"requirements": [holds], "updates": []})))
    eventually(lambda: len(hive.locks(db)) == 2)
    assert status_of(connect, rest, raw(db, other)) == 200
    assert len(hive.locks(db)) == 2
    hive.unlock(lock_id)
    assert waiting.head()[0] == 200


def test_a_table_that_never_fits_does_not_stop_the_purge_of_another(start, tables, db):
    tables.gzipped(1, unpacked_megabytes=100)
    rest = start()
    file = local_path(rest.create(db)["metadata-location"])
    rest.purge(db)
    eventually(lambda: not file.exists())


def test_downloads_from_s3_wait_too(start, connect, tables, store, rest, db):
    (source,) = tables.with_history(1, megabytes=8)
    content = local_path(rest.load(db, source)["metadata-location"]).read_bytes()
    names = [f"copy{number}" for number in range(12)]
    for name in names:
        key = f"warehouse/{db}/{name}/metadata/1.metadata.json"
        store.client().put_object(Bucket=store.bucket, Key=key, Body=content)
        tables.enter(name, f"s3://{store.bucket}/{key}")
    small = start()
    assert at_once(lambda name: status_of(connect, small, raw(db, name)), names) == [200] * 12
    assert small.gateway.metric("verglas_memory_waits_total") > 0


def test_slow_readers_give_way_to_commits_and_small_tables_stay_cached(start, connect, tables, db):
    (name,) = tables.with_history(1, megabytes=12)
    rest = start()
    rest.create(db, "small")
    for number in range(10):
        change = json.dumps({"updates": [set_properties(n=str(number))]})
        assert status_of(connect, rest, raw(db, name, change)) == 200
        assert connect(rest).send(raw(db, name)).head()[0] == 200
    assert 0 < rest.gateway.metric("verglas_slow_readers_closed_total") < 10
    reads = rest.gateway.metric("verglas_storage_calls_total", operation="read")
    rest.load(db, "small")
    assert rest.gateway.metric("verglas_storage_calls_total", operation="read") == reads


def test_work_that_finds_no_room_in_time_gets_503_and_changes_nothing(start, connect, tables, hive, db):
    """The commit waits for one second, and a reader is cut off only after two."""
    (held,) = tables.with_history(1, megabytes=9)
    (name,) = tables.with_history(1, megabytes=10)
    rest = start({"request_timeout": "2s", "max_memory": "64MiB"})
    before = hive.pointer(db, name)
    assert connect(rest).send(raw(db, held)).head()[0] == 200
    assert "server.max_memory" in refused(rest.try_commit(db, set_properties(a="1"), name=name), 503)
    assert hive.pointer(db, name) == before


def test_what_can_never_fit_is_refused_with_the_setting(start, tables, db):
    (padded,) = tables.gzipped(1, unpacked_megabytes=100)
    (expanding,) = tables.with_expanding_manifest(entries=2_000_000)
    rest = start()
    many_values = {"updates": [0] * 2_000_000}
    assert "server.max_memory" in refused(
        rest.send("POST", f"namespaces/{db}/tables/{expanding}/plan", {}), 503
    )
    for response in (
        rest.try_load(db, padded),
        rest.send("POST", f"namespaces/{db}/tables/{expanding}", many_values),
    ):
        assert re.search(r"server\.max_memory \(128 MiB\).*raise that setting", refused(response, 503))
    rest.load(db, expanding)


def test_a_file_that_does_not_fit_is_not_taken_for_a_damaged_one(start, tables, db):
    """A purge of a damaged table drops it and leaves its files."""
    (name,) = tables.gzipped(1, unpacked_megabytes=100)
    rest = start()
    refused(rest.send("DELETE", f"namespaces/{db}/tables/{name}?purgeRequested=true"), 503)
    assert rest.tables(db) == [name]


def test_headers_of_strangers_get_only_a_part_of_the_budget(start, connect, db):
    rest = start()
    wires = [connect(rest) for _ in range(400)]
    header = b"GET /v1/config HTTP/1.1\r\n" + b"a:b\r\n" * 13_000
    for part in (header, b"\r\n"):
        for wire in wires:
            with suppress(ConnectionError):
                wire.send(part)
        ok(rest.send("GET", "config", headers={"X-Padding": "x" * 8000}))
    refusals = {(status, "max_memory" in message) for status, message in (wire.refusal() for wire in wires)}
    # A header that is read to its end has too many fields. Whether any gets that far depends on timing.
    assert refusals - {(431, False)} == {(503, True)}
    assert resident(rest, "VmHWM") < BUDGET / 2

    def is_read_to_its_end():
        (alone := connect(rest)).send(header + b"\r\n")
        return alone.refusal()[0] == 431

    eventually(is_read_to_its_end)


def test_a_table_of_columns_takes_under_three_times_its_file_and_gives_it_back(start, connect, tables, db):
    (name,) = tables.with_schemas(columns=2000, schemas=130)
    rest = start(cache={"enabled": False})
    rest.create(db, "warm_up")
    idle = resident(rest)
    assert status_of(connect, rest, raw(db, name)) == 200
    assert resident(rest, "VmHWM") - idle < 3 * tables.sizes[name]
    assert status_of(connect, rest, raw(db, name, CHANGE)) == 200
    eventually(lambda: resident(rest) - idle < tables.sizes[name] / 2)


def test_the_budget_follows_a_reload(start, settings):
    rest = start()
    assert rest.gateway.metric("verglas_memory_limit_bytes") == BUDGET
    rest.gateway.reload(settings(server={"max_memory": "3GiB"}))
    assert rest.gateway.metric("verglas_memory_limit_bytes") == 3 * 2**30

"""Real engines write and read a table whose appends the gateway rebases."""

from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path

import pyarrow as pa
import pytest
import requests

from checking_relay import Relay, serve_relay
from env.duckdb_session import DuckDbSession
from env.flink import Flink
from env.java_planner import JavaPlanner
from env.spark import Spark
from real_appends import REBASE
from rest_client import field, struct

pytestmark = pytest.mark.full

IDS = struct(field(1, "id", "long"))


def rebased_in(metadata):
    return [each for each in metadata["snapshots"] if "verglas.rebased-from" in each["summary"]]


@pytest.fixture(scope="module")
def spark(tmp_path_factory, gateway, metastore):
    catalogs = {
        "rest": {"type": "rest", "uri": gateway.url, "cache-enabled": "false"},
        "hive": {"type": "hive", "uri": metastore.uri, "cache-enabled": "false"},
    }
    with Spark(tmp_path_factory.mktemp("spark"), catalogs, metastore) as engine:
        yield engine


@pytest.fixture(scope="module")
def java(tmp_path_factory, gateway):
    with JavaPlanner(tmp_path_factory.mktemp("java"), gateway.url) as writers:
        yield writers


@pytest.fixture
def duckdb(gateway, store, tmp_path):
    with DuckDbSession(tmp_path, store) as session:
        session(f"ATTACH 'lake' AS lake (TYPE iceberg, ENDPOINT '{gateway.url}', AUTHORIZATION_TYPE 'none')")
        yield session


@pytest.mark.parametrize("version", [2, 3])
def test_every_engine_reads_what_16_java_writers_appended(java, spark, duckdb, over_rest, rest, db, version):
    """Java merges manifests once there are 100, so 240 appends include two merges."""
    t, appends = f"{db}.t", 240
    created = rest.create(db, schema=IDS, properties=REBASE | {"format-version": str(version)})
    # Java's local file writer fails if two threads create this folder at once.
    Path(created["metadata"]["location"].removeprefix("file:"), "data").mkdir()
    assert java.append_at_once(t, writers=16, appends=appends, writes_rows=True) == (appends, 0)

    metadata, ids = rest.load(db)["metadata"], list(range(2 * appends))
    assert any(each["summary"]["manifests-replaced"] != "0" for each in rebased_in(metadata))
    for count, snapshot in enumerate(metadata["snapshots"], 1):
        totals = [int(snapshot["summary"][f"total-{key}"]) for key in ("data-files", "records")]
        assert (snapshot["sequence-number"], totals) == (count, [count, 2 * count])
    [(size,)] = spark.sql(f"SELECT sum(file_size_in_bytes) FROM rest.{t}.files")
    assert metadata["snapshots"][-1]["summary"]["total-files-size"] == str(size)

    for catalog in ("rest", "hive"):
        assert sorted(row[0] for row in spark.sql(f"SELECT id FROM {catalog}.{t}")) == ids
    assert sorted(row["id"] for row in duckdb(f"SELECT id FROM lake.{t}")) == ids
    assert sorted(over_rest.load_table(t).scan().to_arrow()["id"].to_pylist()) == ids
    java.refresh(t)
    assert len(java.plan(t, {"filter": True})) == appends

    numbers = {each["snapshot-id"]: each["sequence-number"] for each in metadata["snapshots"]}
    entries = spark.sql(f"SELECT snapshot_id, sequence_number, file_sequence_number FROM rest.{t}.entries")
    assert sorted(entries) == sorted((snapshot, number, number) for snapshot, number in numbers.items())
    if version == 3:
        check_row_ids(spark, duckdb, t, metadata)


def check_row_ids(spark, duckdb, t, metadata):
    """Each row has an id from the range of the snapshot that added it, and keeps that id through merges."""
    lineage = sorted(spark.sql(f"SELECT id, _row_id, _last_updated_sequence_number FROM rest.{t}"))
    assert len({row_id for _, row_id, _ in lineage}) == len(lineage)
    for _, row_id, sequence_number in lineage:
        snapshot = metadata["snapshots"][sequence_number - 1]
        assert 0 <= row_id - snapshot["first-row-id"] < snapshot["added-rows"]
    rows = duckdb(f"SELECT id, _row_id, _last_updated_sequence_number FROM lake.{t}")
    assert sorted(tuple(row.values()) for row in rows) == lineage
    before_merges = metadata["snapshots"][50]["snapshot-id"]
    query = f"SELECT id, _row_id, _last_updated_sequence_number FROM rest.{t} VERSION AS OF {before_merges}"
    assert set(spark.sql(query)) < set(lineage)


@pytest.mark.parametrize("version", [2, 3])
def test_duckdbs_append_is_rebased_over_sparks_delete(spark, duckdb, over_rest, rest, db, version):
    t = f"{db}.t"
    properties = REBASE | {"format-version": str(version), "write.delete.mode": "merge-on-read"}
    rest.create(db, schema=IDS, properties=properties)
    spark.sql(f"INSERT INTO rest.{t} SELECT /*+ COALESCE(1) */ * FROM range(4)")
    duckdb(f"BEGIN; INSERT INTO lake.{t} VALUES (1), (10)")
    spark.sql(f"DELETE FROM hive.{t} WHERE id = 1")
    spark.sql(f"INSERT INTO hive.{t} VALUES (20)")
    duckdb("COMMIT")

    metadata, ids = rest.load(db)["metadata"], [0, 1, 2, 3, 10, 20]
    assert rebased_in(metadata) == metadata["snapshots"][-1:]
    assert metadata["snapshots"][-1]["summary"]["total-records"] == "7"
    assert sorted(row[0] for row in spark.sql(f"SELECT id FROM rest.{t}")) == ids
    assert sorted(row["id"] for row in duckdb(f"SELECT id FROM lake.{t}")) == ids
    assert sorted(over_rest.load_table(t).scan().to_arrow()["id"].to_pylist()) == ids
    if version == 3:
        assert len(set(spark.sql(f"SELECT _row_id FROM rest.{t}"))) == len(ids)


class RelayThatFailsCommits(Relay):
    """Lets a rival commit before each of Flink's commits, and answers three of Flink's with 500.

    The second commit lands all the same. The fifth and the eighth are held back: the fifth until just before
    the restarted job's commit, and the eighth until the test sends it.
    """

    def do_POST(self):
        if not self.path.endswith("/tables/t"):
            return self.relay()
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        send = partial(requests.post, server.url_of(self.path), body, timeout=60)
        server.commits += 1
        server.commit_rival()
        if server.commits == 2:
            assert send().ok
        if server.commits == 6:
            server.held_back[0]()
        if server.commits in (5, 8):
            server.held_back.append(send)
        if server.commits in (2, 5, 8):
            return self.send_error(500)
        socket_input, self.rfile = self.rfile, BytesIO(body)
        self.relay()
        self.rfile = socket_input
        return None


@contextmanager
def failing_commits(gateway, commit_rival):
    with serve_relay(gateway, handler=RelayThatFailsCommits) as server:
        server.url_of = lambda path: gateway.url + path
        server.commits, server.commit_rival, server.held_back = 0, commit_rival, []
        yield server


@pytest.mark.parametrize("uses_sink_v2", ["false", "true"])
def test_a_flink_job_that_restarts_from_a_checkpoint_writes_each_row_once(
    gateway, over_rest, rest, db, tmp_path, uses_sink_v2
):
    t, rival_rows = f"{db}.t", []
    rest.create(db, schema=IDS, properties=REBASE)

    def commit_rival():
        rival_rows.append(-1)
        over_rest.load_table(t).append(pa.table({"id": [-1]}))

    settings = {
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": "3",
        "table.exec.iceberg.use-v2-sink": uses_sink_v2,
    }
    with failing_commits(gateway, commit_rival) as relay, Flink(tmp_path, settings) as flink:
        flink.sql(f"""
            CREATE CATALOG rest WITH (
                'type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = 'http://127.0.0.1:{relay.server_port}'
            )
        """)
        flink.sql("""
            CREATE TEMPORARY TABLE numbers (id BIGINT) WITH ('connector' = 'datagen',
                'rows-per-second' = '10',
                'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '200')
        """)
        flink.sql(f"INSERT INTO rest.{t} SELECT id FROM numbers")

    late = relay.held_back[1]()
    rows = over_rest.load_table(t).scan().to_arrow()["id"].to_pylist()
    assert sorted(rows) == [*rival_rows, *range(1, 201)]
    assert (late.status_code, "same streaming job" in late.text) == (409, True)
    assert any("flink.job-id" in each["summary"] for each in rebased_in(rest.load(db)["metadata"]))

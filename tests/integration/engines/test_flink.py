"""One Flink session with a REST catalog and a Hive catalog over the same metastore."""

import pytest
from stored_files import files_under
from three_readers import ThreeReaders

from env.flink import Flink

pytestmark = pytest.mark.full

CITIES = [(1, "Oslo"), (2, "Zürich")]


@pytest.fixture(scope="module")
def flink(tmp_path_factory, gateway, metastore):
    with Flink(tmp_path_factory.mktemp("flink")) as engine:
        for kind, uri in {"hive": metastore.uri, "rest": gateway.url}.items():
            # With the cache, each catalog would hide the other's commits.
            engine.sql(f"""
                CREATE CATALOG {kind} WITH (
                    'type' = 'iceberg', 'catalog-type' = '{kind}', 'uri' = '{uri}', 'cache-enabled' = 'false'
                )
            """)
        yield engine


@pytest.fixture
def sql(flink):
    return flink.sql


@pytest.fixture
def rows(flink, hive):
    return ThreeReaders(flink, hive.pyiceberg()).rows


@pytest.fixture
def t(sql, db):
    """A table that holds CITIES."""
    sql(f"CREATE TABLE rest.{db}.t (id INT, city STRING)")
    sql(f"INSERT INTO rest.{db}.t VALUES (1, 'Oslo'), (2, 'Zürich')")
    return f"{db}.t"


def test_databases(sql, hive, new_name):
    db = new_name()
    sql(f"CREATE DATABASE rest.{db} COMMENT 'Sales' WITH ('team' = 'north')")
    sql(f"ALTER DATABASE rest.{db} SET ('tier' = 'gold')")
    database = hive.call("get_database", db)
    assert (database.description, database.parameters) == ("Sales", {"team": "north", "tier": "gold"})
    assert (db,) in sql("SHOW DATABASES IN rest")
    sql(f"DROP DATABASE rest.{db}")
    assert db not in hive.call("get_all_databases")


def test_a_partitioned_table_is_written_and_read_as_it_was(sql, rows, hive, db):
    t = f"{db}.t"
    sql(f"CREATE TABLE rest.{t} (id INT, city STRING) PARTITIONED BY (city)")
    sql(f"INSERT INTO rest.{t} VALUES (1, 'Oslo'), (2, 'Lima')")
    first = hive.pyiceberg().load_table(t).current_snapshot().snapshot_id
    sql(f"INSERT INTO rest.{t} VALUES (3, 'Lima')")

    assert rows(t) == [(1, "Oslo"), (2, "Lima"), (3, "Lima")]
    partitions = sql(f"SELECT p.`partition`.city, record_count FROM rest.{db}.`t$partitions` p")
    assert sorted(partitions) == [("Lima", 2), ("Oslo", 1)]
    assert sorted(sql(f"SELECT id FROM rest.{t} /*+ OPTIONS('snapshot-id' = '{first}') */")) == [(1,), (2,)]


def test_the_schema_evolves(sql, rows, hive, db, t):
    for change in ("ADD total DOUBLE", "RENAME city TO town", "MODIFY id BIGINT", "SET ('team' = 'north')"):
        sql(f"ALTER TABLE rest.{t} {change}")
    sql(f"INSERT INTO rest.{t} VALUES ({2**40}, 'Lima', 9.5)")
    assert rows(t) == [(1, "Oslo", None), (2, "Zürich", None), (2**40, "Lima", 9.5)]
    assert hive.columns(db) == [("id", "bigint"), ("town", "string"), ("total", "double")]
    assert hive.entry(db).parameters["team"] == "north"

    sql(f"ALTER TABLE rest.{t} DROP town")
    assert rows(t) == [(1, None), (2, None), (2**40, 9.5)]


def test_upserts(sql, db):
    t = f"{db}.t"
    sql(f"""
        CREATE TABLE rest.{t} (id INT PRIMARY KEY NOT ENFORCED, city STRING)
        WITH ('write.upsert.enabled' = 'true')
    """)
    sql(f"INSERT INTO rest.{t} VALUES (1, 'Oslo'), (2, 'Zürich')")
    sql(f"INSERT INTO rest.{t} VALUES (2, 'Bern'), (3, 'Lima')")
    for catalog in ("rest", "hive"):  # PyIceberg cannot read equality deletes.
        assert sorted(sql(f"SELECT * FROM {catalog}.{t}")) == [(1, "Oslo"), (2, "Bern"), (3, "Lima")]


def test_a_stream_commits_at_its_checkpoints(sql, rows, hive, db):
    t = f"{db}.t"
    sql(f"CREATE TABLE rest.{t} (id INT)")
    sql("""
        CREATE TEMPORARY TABLE numbers (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10',
            'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '50')
    """)
    sql(f"INSERT INTO rest.{t} SELECT id FROM numbers")
    assert rows(t) == [(number,) for number in range(1, 51)]
    assert len(hive.pyiceberg().load_table(t).snapshots()) > 1


def test_both_catalogs_write_one_table(sql, rows, hive, db):
    t = f"{db}.t"
    sql(f"CREATE TABLE hive.{t} (id INT, city STRING)")
    sql(f"INSERT INTO rest.{t} VALUES (1, 'Oslo')")
    sql(f"ALTER TABLE rest.{t} ADD country STRING")
    sql(f"INSERT INTO hive.{t} VALUES (2, 'Lima', 'PE')")
    sql(f"INSERT INTO rest.{t} SELECT id + 10, city, country FROM hive.{t} WHERE id = 2")
    assert rows(t) == [(1, "Oslo", None), (2, "Lima", "PE"), (12, "Lima", "PE")]
    assert hive.locks(db) == []


def test_rename(sql, rows, hive, db, t):
    sql(f"ALTER TABLE rest.{t} RENAME TO rest.{db}.moved")
    assert sql(f"SHOW TABLES IN rest.{db}") == [("moved",)]
    assert hive.call("get_all_tables", db) == ["moved"]
    assert rows(f"{db}.moved") == CITIES


@pytest.mark.parametrize(("catalog", "keeps_files"), [("rest", True), ("hive", False)])
def test_drop_asks_for_no_purge_over_rest(sql, hive, store, db, t, catalog, keeps_files):
    location = hive.entry(db).sd.location
    files = files_under(location, store)
    assert files

    sql(f"DROP TABLE {catalog}.{t}")
    assert hive.call("get_all_tables", db) == []
    assert files_under(location, store) == (files if keeps_files else [])

"""iceberg-rust through the gateway, with PyIceberg on the Thrift side of each table."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from pyiceberg.table.sorting import SortDirection

from env.client_program import ClientError, ClientProgram
from env.java_catalog import JavaCatalog
from env.rust_client import rust_client
from rest_client import by_id, field, files_under, local_path, struct

pytestmark = pytest.mark.full

ORDERS = struct(field(1, "id", "long"), field(2, "city", "string"))
ARROW_ORDERS = pa.schema([("id", pa.int64()), ("city", pa.string())])
OSLO, ZURICH, LIMA = {"id": 1, "city": "Oslo"}, {"id": 2, "city": "Zürich"}, {"id": 3, "city": "Lima"}


@pytest.fixture
def rust(gateway):
    return ClientProgram(rust_client(), {"uri": gateway.url, "warehouse": "lake"})


@pytest.fixture
def name(db):
    return f"{db}.t"


@pytest.fixture
def both_read(rust, over_thrift):
    def check(name, expected):
        assert by_id(rust("scan", name=name)) == expected
        assert by_id(over_thrift.load_table(name).scan().to_arrow().to_pylist()) == expected

    return check


def arrow(*rows):
    return pa.Table.from_pylist(list(rows), schema=ARROW_ORDERS)


@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_thrift_reads_the_same_rows_after_each_step(rust, over_thrift, both_read, hive, db, format_version):
    name = f"{db}.t"
    file = rust("create_table", name=name, schema=ORDERS, properties={"format-version": str(format_version)})
    assert hive.pointer(db) == file
    both_read(name, [])

    rust("append", name=name, rows=[OSLO, ZURICH])
    both_read(name, [OSLO, ZURICH])

    rust("add_column", name=name, column="total", type="double")
    rust("append", name=name, rows=[LIMA | {"total": 9.5}])
    both_read(name, [OSLO | {"total": None}, ZURICH | {"total": None}, LIMA | {"total": 9.5}])

    rust("drop_column", name=name, column="city")
    rust("sort_descending", name=name, column="id")
    rust("set_properties", name=name, properties={"team": "sales"})
    rust("append", name=name, rows=[{"id": 4, "total": 0.5}])
    totals = {1: None, 2: None, 3: 9.5, 4: 0.5}
    both_read(name, [{"id": key, "total": total} for key, total in totals.items()])

    table = over_thrift.load_table(name)
    assert table.format_version == format_version
    assert [(key.source_id, key.direction) for key in table.sort_order().fields] == [(1, SortDirection.DESC)]
    assert hive.columns(db) == [("id", "bigint"), ("total", "double")]
    assert hive.entry(db).parameters["team"] == "sales"


def test_a_partitioned_table_is_pruned_over_thrift(rust, over_thrift, both_read, name):
    by_city = {"fields": [{"source-id": 2, "name": "city", "transform": "identity"}]}
    rust("create_table", name=name, schema=ORDERS, spec=by_city)
    rust("append", name=name, rows=[OSLO, LIMA])

    both_read(name, [OSLO, LIMA])
    (task,) = over_thrift.load_table(name).scan(row_filter="city = 'Lima'").plan_files()
    assert (task.file.partition[0], task.file.record_count) == ("Lima", 1)


def test_a_table_made_over_thrift_is_read_and_written(rust, over_thrift, both_read, name):
    over_thrift.create_table(name, ARROW_ORDERS).append(arrow(OSLO))
    both_read(name, [OSLO])

    rust("append", name=name, rows=[ZURICH])
    over_thrift.load_table(name).append(arrow(LIMA))
    both_read(name, [OSLO, ZURICH, LIMA])


@pytest.mark.parametrize("versions", [[2], [3], [2, 3]], ids=str)
def test_a_table_upgraded_from_format_1_keeps_its_rows(rust, over_thrift, both_read, name, versions):
    over_thrift.create_table(name, ARROW_ORDERS, properties={"format-version": "1"}).append(arrow(OSLO))
    for version in versions:
        rust("upgrade_format", name=name, version=version)
        both_read(name, [OSLO])

    rust("append", name=name, rows=[ZURICH])

    both_read(name, [OSLO, ZURICH])
    table = over_thrift.load_table(name)
    assert table.format_version == versions[-1]
    assert [snapshot.sequence_number for snapshot in table.snapshots()] == [0, 1]


def test_a_table_that_java_took_from_format_1_to_3_is_read(over_thrift, both_read, metastore, db, tmp_path):
    name = f"{db}.t"
    over_thrift.create_table(name, ARROW_ORDERS, properties={"format-version": "1"}).append(arrow(OSLO))
    upgrade = {"action": "upgrade-format-version", "format-version": 3}
    with JavaCatalog(tmp_path, metastore) as java:
        upgraded = java.commit_table(db, "t", {"requirements": [], "updates": [upgrade]})
    # Java leaves out a sequence number of 0, and the library requires one in format 3.
    assert "sequence-number" not in upgraded["metadata"]["snapshots"][0]

    both_read(name, [OSLO])


def test_time_travel_and_expiry(rust, over_thrift, both_read, name):
    rust("create_table", name=name, schema=ORDERS)
    rust("append", name=name, rows=[OSLO])
    rust("append", name=name, rows=[ZURICH])
    first, second = over_thrift.load_table(name).snapshots()
    assert rust("scan", name=name, snapshot_id=first.snapshot_id) == [OSLO]

    rust("expire_snapshot", name=name, snapshot_id=first.snapshot_id)

    assert over_thrift.load_table(name).snapshots() == [second]
    both_read(name, [OSLO, ZURICH])


def test_racing_appends_all_land(rust, both_read, name):
    rust("create_table", name=name, schema=ORDERS)
    rows = [OSLO, ZURICH, LIMA]
    with ThreadPoolExecutor(len(rows)) as writers:
        list(writers.map(lambda row: rust("append", name=name, rows=[row]), rows))
    both_read(name, rows)


def test_namespaces(rust, hive, new_name):
    db = new_name()
    assert rust("namespace_exists", namespace=db) is False

    rust("create_namespace", namespace=db, properties={"team": "sales"})
    assert rust("namespace_exists", namespace=db) is True
    assert rust("namespace_properties", namespace=db)["team"] == "sales"
    assert hive.call("get_database", db).parameters["team"] == "sales"
    assert rust("list_namespaces") == sorted(hive.call("get_all_databases"))

    rust("drop_namespace", namespace=db)
    assert db not in hive.call("get_all_databases")


def test_a_listing_holds_every_iceberg_table_and_nothing_else(rust, rest, hive, db):
    names = [f"t{number}" for number in range(5)]
    for table in names:
        rest.create(db, table)
    rest.create_view(db)
    hive.create(db, "plain")

    assert rust("list_tables", namespace=db) == names


def test_rename_drop_register_and_purge(rust, over_thrift, both_read, db, name):
    renamed, registered = f"{db}.renamed", f"{db}.registered"
    rust("create_table", name=name, schema=ORDERS)
    file = rust("append", name=name, rows=[OSLO])
    folder = local_path(over_thrift.load_table(name).location())
    files = files_under(folder)

    rust("rename_table", name=name, to=renamed)
    assert (rust("table_exists", name=name), rust("table_exists", name=renamed)) == (False, True)
    both_read(renamed, [OSLO])

    rust("drop_table", name=renamed)
    assert over_thrift.list_tables(db) == []
    assert files_under(folder) == files

    assert rust("register_table", name=registered, file=file) == file
    both_read(registered, [OSLO])

    rust("purge_table", name=registered)
    assert over_thrift.list_tables(db) == []
    assert files_under(folder) == set()


def test_refusals_become_the_librarys_own_errors(rust, db, name):
    rust("create_table", name=name, schema=ORDERS)
    with pytest.raises(ClientError, match="TableAlreadyExists"):
        rust("create_table", name=name, schema=ORDERS)
    with pytest.raises(ClientError, match="TableNotFound"):
        rust("scan", name=f"{db}.absent")
    with pytest.raises(ClientError, match="NamespaceAlreadyExists"):
        rust("create_namespace", namespace=db, properties={})
    with pytest.raises(ClientError, match="NamespaceNotFound"):
        rust("list_tables", namespace="absent")

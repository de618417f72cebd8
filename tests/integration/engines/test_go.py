"""iceberg-go through the gateway, with PyIceberg and its own Hive catalog on the Thrift side."""

import pyarrow as pa
import pytest
from pyiceberg.table.sorting import SortDirection

from env.client_program import ClientError, ClientProgram
from env.go_client import go_client
from rest_client import by_id, field, files_under, local_path, ok, struct

pytestmark = pytest.mark.full

ORDERS = struct(field(1, "id", "int"), field(2, "city", "string"))
ARROW_ORDERS = pa.schema([("id", pa.int32()), ("city", pa.string())])
OSLO, ZURICH, LIMA = {"id": 1, "city": "Oslo"}, {"id": 2, "city": "Zürich"}, {"id": 3, "city": "Lima"}


@pytest.fixture
def go(gateway):
    return ClientProgram(go_client(), {"type": "rest", "uri": gateway.url, "warehouse": "lake"})


@pytest.fixture
def go_over_thrift(metastore):
    properties = {"type": "hive", "uri": metastore.uri, "warehouse": metastore.warehouse}
    return ClientProgram(go_client(), properties)


@pytest.fixture
def name(db):
    return f"{db}.t"


@pytest.fixture
def both_read(go, over_thrift):
    def check(name, expected):
        assert by_id(go("scan", name=name)) == expected
        assert by_id(over_thrift.load_table(name).scan().to_arrow().to_pylist()) == expected

    return check


def arrow(*rows):
    return pa.Table.from_pylist(list(rows), schema=ARROW_ORDERS)


@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_thrift_reads_the_same_rows_after_each_step(go, over_thrift, both_read, hive, db, format_version):
    name = f"{db}.t"
    file = go("create_table", name=name, schema=ORDERS, properties={"format-version": str(format_version)})
    assert hive.pointer(db) == file
    both_read(name, [])

    go("append", name=name, rows=[OSLO, ZURICH, LIMA])
    both_read(name, [OSLO, ZURICH, LIMA])

    # Before `id` is widened: the library cannot filter on bounds that were written for the narrower type.
    go("delete_where", name=name, column="id", value=3)
    both_read(name, [OSLO, ZURICH])

    go("add_column", name=name, column="total", type="double")
    go("rename_column", name=name, column="city", to="town")
    go("widen_column", name=name, column="id", type="long")
    go("partition_by", name=name, column="town")
    go("sort_descending", name=name, column="id")
    go("set_properties", name=name, properties={"team": "sales"})
    evolved = [
        {"id": 1, "town": "Oslo", "total": None},
        {"id": 2, "town": "Zürich", "total": None},
        {"id": 2**40, "town": "Lima", "total": 9.5},
    ]
    go("append", name=name, rows=evolved[2:])
    both_read(name, evolved)

    table = over_thrift.load_table(name)
    assert table.format_version == format_version
    assert [key.name for key in table.spec().fields] == ["town"]
    assert [(key.source_id, key.direction) for key in table.sort_order().fields] == [(1, SortDirection.DESC)]
    assert hive.columns(db) == [("id", "bigint"), ("town", "string"), ("total", "double")]
    assert hive.entry(db).parameters["team"] == "sales"


@pytest.mark.parametrize(("format_version", "delete_format"), [("2", "PARQUET"), ("3", "PUFFIN")])
def test_merge_on_read_deletes(go, over_thrift, both_read, name, format_version, delete_format):
    properties = {"format-version": format_version, "write.delete.mode": "merge-on-read"}
    go("create_table", name=name, schema=ORDERS, properties=properties)
    go("append", name=name, rows=[OSLO, ZURICH])

    go("delete_where", name=name, column="id", value=2)

    both_read(name, [OSLO])
    (task,) = over_thrift.load_table(name).scan().plan_files()
    assert [file.file_format for file in task.delete_files] == [delete_format]


def test_a_staged_create(go, both_read, hive, db, name):
    file = go("create_table", name=name, schema=ORDERS, staged=True, properties={"team": "sales"})
    assert hive.pointer(db) == file
    assert hive.entry(db).parameters["team"] == "sales"

    go("append", name=name, rows=[OSLO])
    both_read(name, [OSLO])


def test_a_table_made_over_thrift_is_read_and_written(go, over_thrift, both_read, name):
    over_thrift.create_table(name, ARROW_ORDERS).append(arrow(OSLO))
    both_read(name, [OSLO])

    go("append", name=name, rows=[ZURICH])
    over_thrift.load_table(name).append(arrow(LIMA))
    both_read(name, [OSLO, ZURICH, LIMA])


@pytest.mark.parametrize("creator", ["go", "go_over_thrift"])
def test_its_hive_and_rest_catalogs_share_a_table(request, go, go_over_thrift, both_read, name, creator):
    request.getfixturevalue(creator)("create_table", name=name, schema=ORDERS)

    go("append", name=name, rows=[OSLO])
    go_over_thrift("append", name=name, rows=[ZURICH])
    go("append", name=name, rows=[LIMA])

    both_read(name, [OSLO, ZURICH, LIMA])
    assert by_id(go_over_thrift("scan", name=name)) == [OSLO, ZURICH, LIMA]


@pytest.mark.parametrize("versions", [[2], [3], [2, 3]], ids=str)
def test_a_table_upgraded_from_format_1_keeps_its_rows(go, over_thrift, both_read, name, versions):
    over_thrift.create_table(name, ARROW_ORDERS, properties={"format-version": "1"}).append(arrow(OSLO))
    for version in versions:
        go("upgrade_format", name=name, version=version)
        both_read(name, [OSLO])

    go("append", name=name, rows=[ZURICH])

    both_read(name, [OSLO, ZURICH])
    table = over_thrift.load_table(name)
    assert table.format_version == versions[-1]
    assert [snapshot.sequence_number for snapshot in table.snapshots()] == [0, 1]


def test_a_branch_is_written_apart_from_main(go, over_thrift, both_read, name):
    go("create_table", name=name, schema=ORDERS)
    go("append", name=name, rows=[OSLO])

    go("append", name=name, rows=[ZURICH], branch="audit")

    both_read(name, [OSLO])
    assert by_id(go("scan", name=name, branch="audit")) == [OSLO, ZURICH]
    audit = over_thrift.load_table(name).scan().use_ref("audit")
    assert by_id(audit.to_arrow().to_pylist()) == [OSLO, ZURICH]


def test_expiry(go, over_thrift, both_read, name):
    go("create_table", name=name, schema=ORDERS)
    for row in (OSLO, ZURICH, LIMA):
        go("append", name=name, rows=[row])
    newest = over_thrift.load_table(name).current_snapshot()

    go("expire_snapshots", name=name)

    assert over_thrift.load_table(name).snapshots() == [newest]
    both_read(name, [OSLO, ZURICH, LIMA])


def test_namespaces(go, hive, new_name):
    db = new_name()
    assert go("namespace_exists", namespace=db) is False

    go("create_namespace", namespace=db, properties={"team": "sales"})
    assert go("namespace_exists", namespace=db) is True
    assert go("namespace_properties", namespace=db)["team"] == "sales"
    assert go("list_namespaces") == sorted(hive.call("get_all_databases"))

    summary = go("update_namespace", namespace=db, properties={"tier": "gold"}, removals=["team", "absent"])
    assert summary == {"updated": ["tier"], "removed": ["team"], "missing": ["absent"]}
    assert hive.call("get_database", db).parameters == {"tier": "gold"}

    go("drop_namespace", namespace=db)
    assert db not in hive.call("get_all_databases")


def test_listings_longer_than_a_page_hold_each_name_once(go, rest, hive, db):
    tables, views = [f"t{number}" for number in range(5)], [f"v{number}" for number in range(5)]
    for table, view in zip(tables, views, strict=True):
        rest.create(db, table)
        rest.create_view(db, view)
    hive.create(db, "plain")

    assert go("list_tables", namespace=db, page_size=2) == tables
    assert go("list_views", namespace=db, page_size=2) == views


def test_rename_drop_register_and_purge(go, over_thrift, both_read, db, name):
    renamed, registered = f"{db}.renamed", f"{db}.registered"
    go("create_table", name=name, schema=ORDERS)
    file = go("append", name=name, rows=[OSLO])
    folder = local_path(over_thrift.load_table(name).location())
    files = files_under(folder)

    go("rename_table", name=name, to=renamed)
    assert (go("table_exists", name=name), go("table_exists", name=renamed)) == (False, True)
    both_read(renamed, [OSLO])

    go("drop_table", name=renamed)
    assert over_thrift.list_tables(db) == []
    assert files_under(folder) == files

    assert go("register_table", name=registered, file=file) == file
    both_read(registered, [OSLO])

    go("purge_table", name=registered)
    assert over_thrift.list_tables(db) == []
    assert files_under(folder) == set()


def test_views(go, rest, hive, db):
    name, renamed = f"{db}.v", f"{db}.renamed"
    go("create_view", name=name, schema=ORDERS, sql="SELECT 1, 'Oslo'")
    assert go("view_sql", name=name) == hive.entry(db, "v").viewOriginalText == "SELECT 1, 'Oslo'"

    file = go("replace_view", name=name, schema=ORDERS, sql="SELECT 3, 'Lima'")
    assert hive.pointer(db, "v") == file
    assert go("view_sql", name=name) == "SELECT 3, 'Lima'"
    history = ok(rest.try_load_view(db))["metadata"]["version-log"]
    assert [entry["version-id"] for entry in history] == [1, 2]

    go("rename_view", name=name, to=renamed)
    assert (go("view_exists", name=name), go("view_exists", name=renamed)) == (False, True)

    go("drop_view", name=renamed)
    assert hive.call("get_all_tables", db) == []


def test_a_view_made_by_its_hive_catalog_has_to_be_registered(go, go_over_thrift, hive, db):
    file = go_over_thrift("create_view", name=f"{db}.old", schema=ORDERS, sql="SELECT 1, 'Oslo'")
    # Java's HiveCatalog and the gateway know a view by ICEBERG-VIEW, with a hyphen.
    assert hive.entry(db, "old").parameters["table_type"] == "ICEBERG_VIEW"
    assert go("list_views", namespace=db) == []

    go("register_view", name=f"{db}.new", file=file)

    assert go("view_sql", name=f"{db}.new") == "SELECT 1, 'Oslo'"
    assert go_over_thrift("list_views", namespace=db) == ["old"]


def test_refusals_reach_the_caller(go, db, name):
    go("create_table", name=name, schema=ORDERS)
    with pytest.raises(ClientError, match="AlreadyExistsException"):
        go("create_table", name=name, schema=ORDERS)
    with pytest.raises(ClientError, match="NoSuchTableException"):
        go("scan", name=f"{db}.absent")
    with pytest.raises(ClientError, match="NoSuchViewException"):
        go("view_sql", name=name)
    with pytest.raises(ClientError, match="NamespaceNotEmptyException"):
        go("drop_namespace", namespace=db)

"""What differs on Hive 3 and 4."""

import pytest
from hive_metastore import ttypes

from env.metastore import Metastore
from hive_side import HiveSide
from rest_client import append, field, local_path, ok, renaming, set_properties, set_query, set_schema, struct

pytestmark = pytest.mark.full

# Hive 4's own schema for Derby makes the parameters' column a CLOB.
CONDITIONS = {"3.1.3": "ignored", "4.0.1": "broken"}


@pytest.fixture(scope="module", params=CONDITIONS)
def newer(request, tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("newer"), version=request.param) as server:
        yield server


@pytest.fixture
def hive(newer):
    return HiveSide(newer)


@pytest.fixture
def rest(start_gateway, newer):
    return start_gateway(args=["--metastore", newer.uri, "--location", str(newer.directory)])


def test_a_tables_life_on_the_lock_alone(rest, hive, db):
    hive.create(db, "plain")
    table = rest.commit(db, *append(rest.create(db)["metadata"], rows=5))
    assert rest.logged("lock alone")[0]["condition"] == CONDITIONS[hive.metastore.version]
    assert hive.entry(db).parameters["numRows"] == "5"
    assert hive.entry(db).partitionKeys == []

    ok(rest.try_rename(f"{db}.t", f"{db}.u"), 204)
    assert (rest.tables(db), rest.load(db, "u")) == (["u"], table)
    ok(rest.try_drop(db, "u"), 204)
    assert local_path(table["metadata-location"]).exists()
    assert hive.locks(db) == []


def test_a_view_can_be_the_first_thing_that_a_gateway_alters(rest, hive, db):
    rest.create_view(db)
    view = ok(rest.try_commit_view(db, *set_query(struct(field(1, "a", "date")), spark="SELECT 2")))
    ok(rest.send("POST", "views/rename", renaming(f"{db}.v", f"{db}.w")), 204)

    assert (rest.views(db), ok(rest.try_load_view(db, "w"))) == (["w"], view)
    entry = hive.entry(db, "w")
    assert (entry.tableType, entry.viewOriginalText, entry.partitionKeys) == ("VIRTUAL_VIEW", "SELECT 2", [])
    assert hive.columns(db, "w") == [("a", "date")]
    ok(rest.send("DELETE", f"namespaces/{db}/views/w"), 204)


def test_register_overwrite_and_purge(rest, db):
    first = rest.create(db, properties={"gc.enabled": "true"})
    last = ok(rest.send("POST", f"namespaces/{db}/tables/t/unregister"))
    ok(rest.try_register(db, last["metadata-location"], "u"))
    later = local_path(rest.commit(db, set_properties(a="b"), name="u")["metadata-location"])
    assert ok(rest.try_register(db, first["metadata-location"], "u", overwrite=True)) == rest.load(db, "u")

    rest.purge(db, "u")
    assert list(later.parent.iterdir()) == [later]


def test_the_column_check_is_lifted(rest, hive, db):
    fields = [field(1, "a", "string"), field(2, "s", struct(field(3, "x", "int")))]
    rest.create(db, schema=struct(*fields))
    rest.commit(db, *set_schema(struct(*fields[1:])))
    assert hive.columns(db) == [("s", "struct<x:int>")]
    assert not rest.logged("columns")


def test_the_newer_fields_of_an_entry_survive(rest, hive, db):
    rest.create(db, schema=struct(field(1, "at", "timestamptz")))
    entry = hive.entry(db)
    entry.owner, entry.ownerType = "analysts", ttypes.PrincipalType.ROLE
    entry.sd.cols = []
    hive.alter(entry)
    entry.sd.cols = [ttypes.FieldSchema("at", "timestamp with local time zone")]
    entry.sd.serdeInfo.description = "theirs"
    hive.alter(entry)
    before = hive.entry(db)
    assert before.ownerType == ttypes.PrincipalType.ROLE

    rest.commit(db, set_properties(a="b"))
    assert vars(hive.entry(db)) | {"parameters": None} == vars(before) | {"parameters": None}


def test_a_managed_entry_is_renamed_in_place(rest, hive, db):
    model = rest.create(db)
    ok(rest.try_drop(db), 204)
    hive.register(db, "t", model["metadata-location"], table_type="MANAGED_TABLE")
    ok(rest.try_rename(f"{db}.t", f"{db}.u"), 204)
    assert rest.load(db, "u") == model


def test_a_namespaces_comment_and_location_can_change(rest, hive, db):
    updates = {"comment": "new", "location": f"file:{hive.metastore.directory}/moved", "a": "b"}
    ok(rest.send("POST", f"namespaces/{db}/properties", {"updates": updates}))
    database = hive.call("get_database", db)
    assert (database.description, database.parameters) == ("new", {"a": "b"})
    assert local_path(database.locationUri) == local_path(updates["location"])
    ok(rest.send("DELETE", f"namespaces/{db}"), 204)

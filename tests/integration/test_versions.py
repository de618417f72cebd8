"""What differs on Hive 3 and 4."""

import pytest
from hive_metastore import ttypes

from env.metastore import Metastore
from hive_side import HiveSide
from rest_client import append, field, local_path, ok, set_properties, set_schema, struct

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

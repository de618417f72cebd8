import re

import pytest

from rest_client import (
    SCHEMA,
    append,
    local_path,
    metadata_files,
    ok,
    refused,
    set_properties,
)


def test_a_commit_writes_the_next_file_and_swaps_the_pointer(rest, hive, db):
    created = rest.create(db, "Orders")
    committed = rest.commit(db, set_properties(a="b"), name="ORDERS")

    folder = re.escape(f"{db}.db/orders/metadata")
    assert re.search(rf"{folder}/00000-[-0-9a-f]{{36}}\.metadata\.json$", created["metadata-location"])
    assert re.search(rf"{folder}/00001-[-0-9a-f]{{36}}\.metadata\.json$", committed["metadata-location"])
    parameters = hive.entry(db, "orders").parameters
    assert parameters["metadata_location"] == committed["metadata-location"]
    assert parameters["previous_metadata_location"] == created["metadata-location"]
    assert rest.load(db, "orders") == committed
    assert rest.send("HEAD", f"namespaces/{db}/tables/orders").status_code == 204


def test_a_commit_that_changes_nothing_writes_nothing(rest, db):
    created = rest.create(db)
    assert rest.commit(db, {"action": "set-current-schema", "schema-id": 0}) == created
    assert len(metadata_files(created)) == 1


@pytest.mark.parametrize(
    ("requirement", "update", "status", "reason"),
    [
        ({"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": 1}, None, 409, "main is missing"),
        ({"type": "assert-create"}, None, 409, "Requirement failed: table already exists"),
        (None, {"action": "set-default-spec", "spec-id": 9}, 400, "unknown partition spec: 9"),
        (None, {"action": "upgrade-format-version", "format-version": 4}, 400, "v4"),
        (None, set_properties(**{"encryption.key-id": "k"}), 400, "Encrypted tables"),
        (None, set_properties(**{"write.metadata.compression-codec": "zstd"}), 400, "none or gzip"),
    ],
)
def test_a_refused_commit_leaves_no_trace(rest, hive, db, requirement, update, status, reason):
    created = rest.create(db)
    updates = [set_properties(a="b"), *([update] if update else [])]
    response = rest.try_commit(db, *updates, requirements=[requirement] if requirement else [])
    assert reason in refused(response, status)
    assert rest.load(db) == created
    assert len(metadata_files(created)) == 1
    assert hive.locks(db) == []


def test_only_iceberg_tables_are_listed(rest, hive, db):
    file = rest.create(db, "b")["metadata-location"]
    hive.create(db, "a", {"table_type": "iceberg", "metadata_location": file})
    hive.create(db, "plain")
    hive.create(db, "view", {"table_type": "ICEBERG-VIEW"}, table_type="VIRTUAL_VIEW")
    assert rest.tables(db) == ["a", "b"]


@pytest.mark.parametrize("table_type", ["MANAGED_TABLE", "EXTERNAL_TABLE", "VIRTUAL_VIEW"])
def test_a_plain_hive_entry_is_never_touched(rest, hive, db, table_type):
    file = rest.create(db, "ours")["metadata-location"]
    hive.create(db, "t", {"metadata_location": file}, table_type=table_type)
    before = hive.entry(db)

    for response in (
        rest.try_load(db),
        rest.try_commit(db, set_properties(a="b")),
        rest.try_drop(db),
        rest.try_rename(f"{db}.t", f"{db}.u"),
    ):
        assert refused(response, 404, "NoSuchTableException") == f"Table does not exist: {db}.t"
    for response in (
        rest.try_create(db),
        rest.try_commit(db, requirements=[{"type": "assert-create"}]),
        rest.try_rename(f"{db}.ours", f"{db}.t"),
    ):
        assert "already exists" in refused(response, 409)
    assert hive.entry(db) == before


@pytest.mark.parametrize("name", ["absent", "t%20", "%20t", "t'%3B--", "%E2%84%AA", "a%2Fb", "x" * 300])
def test_an_odd_name_is_missing_and_never_another_table(rest, hive, db, name):
    tables = {each: rest.create(db, each) for each in ("t", "k")}  # Java lower-cases the Kelvin sign to k.
    for response in (
        rest.try_load(db, name),
        rest.try_commit(db, set_properties(a="b"), name=name),
        rest.try_drop(db, name),
    ):
        refused(response, 404, "NoSuchTableException")
    assert {each: rest.load(db, each) for each in tables} == tables
    assert hive.locks(db) == []


def test_a_table_is_missing_when_its_namespace_is(rest, db):
    # Java tries db.t.files as a table first, and falls back on exactly this error.
    refused(rest.try_load(f"{db}%1Ft", "files"), 404, "NoSuchTableException")
    refused(rest.try_load("absent"), 404, "NoSuchTableException")
    assert (
        refused(rest.try_create("absent"), 404, "NoSuchNamespaceException")
        == "Namespace does not exist: absent"
    )


@pytest.mark.parametrize("name", ["", "a-b", "a b", "a/b", "../x", "é", "x" * 129])
def test_illegal_names_are_refused(rest, hive, db, name):
    rest.create(db)
    rename = {"source": {"namespace": [db], "name": "t"}, "destination": {"namespace": [db], "name": name}}
    for response in (rest.try_create(db, name), rest.send("POST", "tables/rename", rename)):
        assert "Invalid table name" in refused(response, 400)
    assert hive.call("get_all_tables", db) == ["t"]


def test_rename_changes_the_entry_alone(rest, hive, db, new_name):
    other = rest.create_namespace(new_name())
    table = rest.commit(db, *append(rest.create(db)["metadata"]))
    rest.create(db, "taken")

    refused(rest.try_rename(f"{db}.t", "absent.t"), 404, "NoSuchNamespaceException")
    refused(rest.try_rename(f"{db}.absent", f"{db}.u"), 404, "NoSuchTableException")
    taken = refused(rest.try_rename(f"{db}.t", f"{db}.taken"), 409, "AlreadyExistsException")
    assert taken == f"Cannot rename {db}.t to {db}.taken. Table already exists"
    refused(rest.try_rename(f"{db}.t", f"{db}.T"), 409, "AlreadyExistsException")

    before = hive.entry(db)
    ok(rest.try_rename(f"{db}.t", f"{other}.U"), 204)
    assert rest.load(other, "u") == table
    assert rest.tables(db) == ["taken"]
    after = hive.entry(other, "u")
    assert (after.sd, after.parameters) == (before.sd, before.parameters)


def test_renaming_a_managed_entry_moves_no_file(rest, hive, db):
    table = rest.create(db)
    entry = hive.entry(db)
    entry.tableType = "MANAGED_TABLE"
    del entry.parameters["EXTERNAL"]
    hive.alter(entry)
    assert hive.entry(db).tableType == "MANAGED_TABLE"

    ok(rest.try_rename(f"{db}.t", f"{db}.u"), 204)
    assert rest.load(db, "u") == table


def test_drop_keeps_every_file(rest, db):
    table = rest.create(db, properties={"gc.enabled": "true"})
    path = f"namespaces/{db}/tables/t"
    assert "true or false" in refused(rest.send("DELETE", f"{path}?purgeRequested=maybe"), 400)
    assert "not supported" in refused(rest.send("DELETE", f"{path}?purgeRequested=True"), 406)
    assert rest.tables(db) == ["t"]

    ok(rest.send("DELETE", f"{path}?purgeRequested=False"), 204)
    assert rest.tables(db) == []
    assert local_path(table["metadata-location"]).exists()
    refused(rest.send("DELETE", path), 404, "NoSuchTableException")


def test_a_staged_create_stores_nothing(rest, db):
    staged = rest.create(db, schema=SCHEMA, **{"stage-create": True})
    assert "metadata-location" not in staged
    assert not local_path(staged["metadata"]["location"]).exists()
    assert rest.tables(db) == []

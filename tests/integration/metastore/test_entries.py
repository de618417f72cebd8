"""A table's entry in the metastore: what Java would write, whatever the metastore can take."""

import pytest
from hive_metastore import ttypes

from env.java_catalog import JavaCatalog
from rest_client import (
    append,
    field,
    local_path,
    metadata_in,
    ok,
    refused,
    set_properties,
    set_schema,
    struct,
)
from thrift_faults import ALTER, throw

NESTED = struct(
    field(7, "Id", "long", required=True, doc="The key"),
    field(8, "price", "decimal(9, 2)"),
    field(9, "at", "timestamptz"),
    field(10, "who", struct(field(11, "First", "string"), field(12, "token", "uuid"))),
    field(13, "tags", {"type": "list", "element-id": 14, "element": "fixed[4]", "element-required": True}),
    field(
        15,
        "times",
        {
            "type": "map",
            "key-id": 16,
            "key": "date",
            "value-id": 17,
            "value": "time",
            "value-required": False,
        },
    ),
) | {"identifier-field-ids": [7]}
SPEC = {"spec-id": 3, "fields": [{"source-id": 9, "name": "day", "transform": "day"}]}
ORDER = {
    "order-id": 5,
    "fields": [
        {"source-id": 11, "transform": "truncate[2]", "direction": "desc", "null-order": "nulls-last"}
    ],
}


@pytest.fixture(scope="module")
def java(tmp_path_factory, metastore):
    with JavaCatalog(
        tmp_path_factory.mktemp("java"), metastore, {"uri": metastore.uri_for_old_clients}
    ) as catalog:
        yield catalog


def comparable_entry(entry):
    """Without what differs between any two tables."""
    for key in ("metadata_location", "previous_metadata_location", "uuid", "transient_lastDdlTime"):
        if key in entry.parameters:
            entry.parameters[key] = "set"
    entry.parameters.pop("verglas.last_commit", None)
    entry.id = entry.tableName = entry.createTime = entry.lastAccessTime = None
    return entry


def comparable_metadata(metadata):
    for snapshot in metadata["snapshots"]:
        snapshot.setdefault("sequence-number", 0)
    return metadata | {"table-uuid": "", "last-updated-ms": 0, "metadata-log": len(metadata["metadata-log"])}


@pytest.mark.parametrize("format_version", ["1", "2", "3"])
def test_entry_and_metadata_match_javas_after_each_commit(rest, java, hive, db, format_version):
    request = {
        "schema": NESTED,
        "location": f"{hive.metastore.warehouse}/{db}.db/shared",
        "partition-spec": SPEC,
        "write-order": ORDER,
        "properties": {"format-version": format_version, "gc.enabled": "false", "comment": "Ventes d'été"},
    }

    def both_agree(ours, theirs):
        assert comparable_entry(hive.entry(db, "ours")) == comparable_entry(hive.entry(db, "theirs"))
        files = [metadata_in(local_path(table["metadata-location"]).read_text()) for table in (ours, theirs)]
        assert comparable_metadata(files[0]) == comparable_metadata(files[1])
        assert java.load_table(db, "ours")["metadata-location"] == ours["metadata-location"]
        return ours["metadata"]

    def commit(*updates):
        body = {"requirements": [], "updates": updates}
        return both_agree(rest.commit(db, *updates, name="ours"), java.commit_table(db, "theirs", body))

    metadata = both_agree(
        rest.create(db, "ours", **request), java.create_table(db, request | {"name": "theirs"})
    )
    metadata = commit(*append(metadata, rows=12))
    assert (
        hive.entry(db, "ours").parameters.items()
        >= {"numRows": "12", "numFiles": "3", "totalSize": "4096"}.items()
    )
    first = metadata["current-snapshot-id"]
    metadata = commit(*append(metadata, rows=20))
    schema = metadata["schemas"][0]
    commit(*set_schema(schema | {"fields": [*schema["fields"], field(12, "flag", "boolean", doc="New")]}))
    commit(set_properties(**{"engine.hive.enabled": "true", "team": "sales"}))
    commit({"action": "remove-properties", "removals": ["team"]})
    commit({"action": "remove-snapshots", "snapshot-ids": [first]})
    commit(
        {"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}},
        {"action": "set-default-sort-order", "sort-order-id": -1},
    )
    commit({"action": "remove-snapshot-ref", "ref-name": "main"})


def test_a_namespace_matches_javas(rest, java, hive, new_name):
    name = new_name()
    properties = {"comment": "Sales", "team": "a", "location": f"{hive.metastore.warehouse}/shared.db"}
    request = {"namespace": [name], "properties": properties}

    def outcome(reply):
        stored = vars(hive.call("get_database", name)) | {"createTime": None}
        ok(rest.send("DELETE", f"namespaces/{name}"), 204)
        return reply["properties"], stored

    assert outcome(ok(rest.send("POST", "namespaces", request))) == outcome(java.create_namespace(request))


def test_what_others_put_in_an_entry_survives_commit_and_rename(rest, hive, db):
    rest.create(db)
    entry = hive.entry(db)
    entry.owner, entry.retention, entry.lastAccessTime = "someone", 7, 1234
    entry.viewOriginalText = "left over"
    entry.parameters |= {
        "impala.events.catalogVersion": "9",
        "storage_handler": "their.IcebergStorageHandler",
        "verglas.x": "1",
    }
    storage = entry.sd
    storage.inputFormat, storage.outputFormat = "their.In", "their.Out"
    storage.serdeInfo = ttypes.SerDeInfo("their serde", "their.SerDe", {"field.delim": "|"})
    storage.numBuckets, storage.bucketCols, storage.sortCols = 4, ["id"], [ttypes.Order("id", 1)]
    storage.skewedInfo = ttypes.SkewedInfo(["name"], [["x"], ["y"]], {})
    storage.parameters, storage.compressed, storage.storedAsSubDirectories = {"k": "v"}, True, True
    hive.alter(entry)
    before = hive.entry(db)

    rest.commit(db, set_properties(a="b"))
    ok(rest.try_rename(f"{db}.t", f"{db}.u"), 204)

    after = hive.entry(db, "u")
    ours = {
        "a",
        "metadata_location",
        "previous_metadata_location",
        "DO_NOT_UPDATE_STATS",
        "verglas.last_commit",
    }
    for each in (before, after):
        each.parameters = {key: value for key, value in each.parameters.items() if key not in ours}
    assert vars(after) == vars(before) | {"tableName": "u"}


def test_the_newer_fields_of_an_entry_survive(rest, hive, flavor, db):
    if flavor.major < 3:
        pytest.skip("Hive 2 has none of these fields")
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


def test_no_property_overrides_what_the_entry_is(rest, hive, db):
    keys = ["metadata_location", "table_type", "EXTERNAL", "storage_handler", "verglas.x", "transactional"]
    rest.create(db, properties=dict.fromkeys(keys, "true"))

    for update in (
        set_properties(**dict.fromkeys(keys, "x")),
        {"action": "remove-properties", "removals": keys},
    ):
        file = rest.commit(db, update)["metadata-location"]
        entry = hive.entry(db)
        assert entry.tableType == "EXTERNAL_TABLE"
        assert [entry.parameters.get(key) for key in keys] == [file, "ICEBERG", "TRUE", None, None, None]


def test_a_catalog_key_chooses_the_hive_engine_for_new_tables(start_gateway, settings, hive, db):
    start_gateway(settings(entries={"hive_engine": True})).create(db)
    entry = hive.entry(db)
    assert entry.parameters["storage_handler"] == "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
    assert entry.sd.serdeInfo.serializationLib == "org.apache.iceberg.mr.hive.HiveIcebergSerDe"


BEFORE = [field(1, "a", "string"), field(2, "b", "int"), field(3, "s", struct(field(4, "x", "int")))]
REFUSED_BY_THE_METASTORE = {
    "drop the first column": BEFORE[1:],
    "move a column": [BEFORE[1], BEFORE[0], BEFORE[2]],
    "add a nested field": [*BEFORE[:2], field(3, "s", struct(field(4, "x", "int"), field(5, "y", "int")))],
    "widen a nested field": [*BEFORE[:2], field(3, "s", struct(field(4, "x", "long")))],
}


BY_JAVA = {"requirements": [], "updates": [set_properties(by="java")]}


@pytest.mark.parametrize("fields", REFUSED_BY_THE_METASTORE.values(), ids=REFUSED_BY_THE_METASTORE)
def test_a_legal_schema_change_succeeds_and_locks_out_no_thrift_writer(rest, java, hive, db, fields):
    rest.create(db, schema=struct(*BEFORE))
    rest.create(db, "model", schema=struct(*fields))

    rest.commit(db, *set_schema(struct(*fields)))

    assert hive.columns(db) == hive.columns(db, "model")
    assert java.commit_table(db, "t", BY_JAVA)["metadata"]["schemas"][-1]["fields"] == fields
    hive.pyiceberg().load_table(f"{db}.t").transaction().set_properties(by="python").commit_transaction()


def test_refused_columns_can_refuse_the_commit(start_gateway, settings, hive, flavor, db):
    if flavor.major >= 3:
        pytest.skip("Only Hive 2 does not let a client lift its check")
    rest = start_gateway(settings(entries={"refused_columns": "refuse"}))
    table, entry = rest.create(db, schema=struct(*BEFORE)), hive.entry(db)
    assert "refused_columns" in refused(rest.try_commit(db, *set_schema(struct(*BEFORE[1:]))), 400)
    assert (rest.load(db), hive.entry(db)) == (table, entry)


def test_a_commit_keeps_another_writers_spelling_of_a_type(start_gateway, settings, hive, db):
    rest = start_gateway(settings(entries={"max_value_size": "1KiB"}))
    members = [field(10 + number, f"member_{number:040}", "int") for number in range(50)]
    schema = struct(field(1, "v", "variant"), field(2, "wide", struct(*members)), field(3, "u", "uuid"))
    rest.create(db, schema=schema, properties={"format-version": "3"})
    entry = hive.entry(db)
    entry.sd.cols = []
    hive.alter(entry)
    wide = ",".join(f"{member['name']}:int" for member in members)
    theirs = [("v", "struct<metadata:binary,value:binary>"), ("wide", f"struct<{wide}>"), ("u", "binary")]
    entry.sd.cols = [ttypes.FieldSchema(*column) for column in theirs]
    hive.alter(entry)

    rest.commit(db, set_properties(a="b"))

    assert hive.columns(db) == theirs


@pytest.mark.parametrize("table_type", ["MATERIALIZED_VIEW", "MANAGED_TABLE"])
def test_a_commit_keeps_the_kind_of_an_entry(rest, hive, db, table_type):
    model = rest.create(db, "model")
    file, location = model["metadata-location"], model["metadata"]["location"]
    hive.register(db, "t", file, table_type=table_type, location=location)
    stored_type = hive.entry(db).tableType  # Hive 4 makes a managed table external by itself.

    rest.commit(db, set_properties(a="b"))
    ok(rest.try_register(db, file, overwrite=True))
    assert hive.entry(db).tableType == stored_type
    before = hive.entry(db)
    ok(rest.try_rename(f"{db}.t", f"{db}.u"), 204)
    after = hive.entry(db, "u")
    assert (after.tableType, after.parameters, after.sd.location) == (
        stored_type,
        before.parameters,
        before.sd.location,
    )
    assert local_path(file).exists()


def test_a_managed_entry_stays_so_after_a_rename_that_fails(start_gateway, settings, proxy, hive, db):
    rest = start_gateway(settings(proxy.uri))
    hive.register(db, "t", rest.create(db, "model")["metadata-location"], table_type="MANAGED_TABLE")
    before = hive.entry(db)
    proxy.intercept(ALTER, throw(2, "The database went away"), skip=1)
    refused(rest.try_rename(f"{db}.t", f"{db}.u"), 503)
    assert hive.entry(db) == before


def test_a_passing_error_leaves_no_columns_that_lock_thrift_writers_out(
    start_gateway, settings, proxy, java, db
):
    rest = start_gateway(settings(proxy.uri))
    rest.create(db, schema=struct(*BEFORE))
    proxy.intercept(ALTER, throw(2, "Put request failed"), times=2)
    rest.commit(db, *set_schema(struct(*BEFORE, field(5, "new", struct(field(6, "größe", "int"))))))
    assert java.commit_table(db, "t", BY_JAVA)["metadata"]["properties"]["by"] == "java"


@pytest.mark.parametrize(
    ("claim", "name"),
    [
        ({"spark.sql.sources.provider": "delta"}, "delta"),
        ({"storage_handler": "org.apache.paimon.hive.PaimonStorageHandler"}, "paimon"),
    ],
)
def test_another_formats_entry_loads_and_is_not_changed(rest, hive, db, claim, name):
    first = rest.create(db)
    table = rest.commit(db, set_properties(a="b"))
    entry = hive.entry(db)
    entry.parameters |= claim
    hive.alter(entry)
    before = hive.entry(db)

    for response in (
        rest.try_commit(db, set_properties(c="d")),
        rest.try_rename(f"{db}.t", f"{db}.u"),
        rest.send("DELETE", f"namespaces/{db}/tables/t?purgeRequested=true"),
        rest.try_register(db, first["metadata-location"], overwrite=True),
    ):
        assert f"format {name}" in refused(response, 400)
    assert (rest.load(db), hive.entry(db)) == (table, before)


def test_what_the_metastore_cannot_hold_stays_exact_in_the_metadata(rest, hive, db):
    wide = struct(*(field(100 + number, f"member_{number:040}", "int") for number in range(900)))
    fields = [
        field(1, "Case", "variant", doc="é" * 5000),
        field(2, "case", "timestamptz_ns", doc="nul\0"),
        field(3, "n" * 900, "unknown"),
        field(
            4,
            "odd",
            struct(field(5, "a-b", "geometry"), field(6, "prix €", "unknown"), field(7, "été", "int")),
        ),
        field(9, "empty", struct()),
        field(8, "wide", wide),
    ]
    properties = {"format-version": "3", "k" * 300: "long key", "long value": "v" * 40000, "nul": "a\0b"}
    rest.create(db, schema=struct(*fields), properties=properties)
    metadata = rest.commit(db, set_properties(later="commit"))["metadata"]

    assert [(each["name"], each.get("doc")) for each in metadata["schemas"][0]["fields"]] == [
        (each["name"], each.get("doc")) for each in fields
    ]
    assert metadata["properties"].items() >= (properties.items() - {("format-version", "3")})
    columns = hive.columns(db)
    assert all(hive_type.count(":int") == 900 for _, hive_type in columns[5:])  # It is whole, or left out.
    assert columns[:5] == [
        ("case", "struct<metadata:binary,value:binary>"),
        ("case_1", "timestamp"),
        ("n" * 760, "void"),
        ("odd", "struct<a_b:binary,prix _:void,été:int>"),
        ("empty", "struct<>"),
    ]
    assert hive.entry(db).parameters["later"] == "commit"


def test_a_value_is_left_out_where_the_database_refuses_it(start_gateway, settings, hive, flavor, db):
    rest = start_gateway(settings(entries={"max_value_size": "1MiB"}))
    long = "v" * 40000
    rest.create(db, properties={"first": long})
    committed = rest.commit(db, set_properties(second=long, short="x"))

    parameters = hive.entry(db).parameters
    assert parameters["metadata_location"] == committed["metadata-location"]
    is_varchar = flavor.database == "derby" and flavor.major < 4
    stored = None if is_varchar else long
    assert (parameters.get("first"), parameters.get("second"), parameters["short"]) == (stored, stored, "x")


def test_text_outside_latin_1_stays_exact_in_the_metadata(rest, hive, flavor, db):
    fields = [field(1, "東京", "int", doc="🗼"), field(2, "大阪", "int")]
    rest.create(db, schema=struct(*fields), properties={"first": "東京"})
    rest.commit(db, set_properties(second="🗼"))

    properties = {"first": "東京", "second": "🗼"}
    metadata = rest.load(db)["metadata"]
    assert metadata["schemas"][0]["fields"] == fields
    assert metadata["properties"].items() >= properties.items()
    if flavor.database != "mariadb":  # Hive's schema for it holds Latin-1 only.
        assert hive.entry(db).parameters.items() >= properties.items()
        assert hive.columns(db) == [("東京", "int"), ("大阪", "int")]


@pytest.mark.parametrize("write", ["create", "commit"])
def test_a_pointer_outside_latin_1_is_stored_exactly_or_refused(rest, hive, flavor, db, write):
    """MariaDB would put question marks in it, and report success."""
    location = f"{hive.metastore.warehouse}/{db}.db/東京"
    before = rest.create(db)
    if write == "create":
        name, response = "new", rest.try_create(db, "new", location=location)
    else:
        name, response = "t", rest.try_commit(db, {"action": "set-location", "location": location})

    if response.ok or flavor.database != "mariadb":
        assert hive.pointer(db, name) == ok(response)["metadata-location"]
    else:
        assert (rest.tables(db), rest.load(db)) == (["t"], before)

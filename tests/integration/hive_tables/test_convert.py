"""`verglas convert`. Each run with --apply waits three seconds for late writers."""

import json
import subprocess

import pytest
import yaml

from env.gateway import gateway_binary
from env.server_process import isolated_environment
from plain_tables import ids, ids_of, rows_of
from rest_client import local_path, refused
from thrift_faults import ALTER, after, before_the_reply

BY_DAY = [("day", "string")]


@pytest.fixture
def convert(verglas, settings):
    """Returns each table's line of the JSON output, by the table's name."""

    def run(*arguments, config=None):
        done = verglas("convert", config or settings(), "--json", *arguments)
        assert done.stdout, done.stderr
        lines = {line["name"]: line for line in json.loads(done.stdout)}
        assert done.returncode == any(line["error"] for line in lines.values())
        return lines

    return run


def outcomes(lines):
    return {name: line["outcome"] for name, line in lines.items()}


def state_of(hive, table):
    entry = hive.entry(table.db, table.name)
    return entry, entry.partitionKeys and hive.call("get_partitions", table.db, table.name, -1), table.files()


def test_the_plan_changes_nothing(verglas, settings, hive, plain_table, db):
    table = plain_table(db, keys=BY_DAY).add_partition("a", content=ids(1, 2))
    plain_table(db, "avro", stored_as="avro")
    before = state_of(hive, table)
    done = verglas("convert", settings(), "--location", hive.metastore.warehouse, f"{db.upper()}.*")
    assert done.stdout.splitlines()[:2] == [
        f"{db}.avro: refused: its files are avro, not Parquet or ORC",
        f"{db}.t: convertible (partitions: 1, files: 1, rows: 2)",
    ]
    assert (done.returncode, done.stderr) == (1, "verglas: 1 of 2 tables were refused or failed\n")
    assert state_of(hive, table) == before


def test_only_hive_4_refuses_a_managed_table_with_partitions(convert, hive, plain_table, flavor, db):
    plain_table(db, keys=BY_DAY).add_partition("a", content=ids(1))
    entry = hive.entry(db)
    entry.tableType, entry.parameters = "MANAGED_TABLE", {}
    hive.alter(entry)
    line = convert(f"{db}.t")["t"]
    if flavor.major < 4:
        assert line["outcome"] == "convertible"
    else:
        assert (line["outcome"], "Make it an external table" in line["error"]) == ("refused", True)


def test_apply_undo_and_finish(
    convert, verglas, settings, rest, over_rest, over_thrift, hive, plain_table, db, s3_db
):
    spark = {"spark.sql.sources.provider": "parquet", "comment": "Orders"}
    tables = [
        plain_table(db, "managed", is_managed=True, location=None, keys=BY_DAY).add_partition(
            "a/b", content=ids(1)
        ),
        plain_table(db, "spark", parameters=spark).write("part", ids(1)),
        plain_table(s3_db, "stored", stored_as="orc", parameters={"external.table.purge": "TRUE"}).write(
            "part", ids(1)
        ),
    ]
    patterns = [f"{db}.*", f"{s3_db}.stored"]
    before = [state_of(hive, table) for table in tables]
    rows = [rows_of(over_rest, table.full_name) for table in tables]

    assert set(outcomes(convert("--apply", *patterns)).values()) == {"converted"}
    assert [rows_of(over_thrift, table.full_name) for table in tables] == rows
    assert rest.tables(db) == ["managed", "spark"]
    assert "kept only so that" in refused(rest.try_load(db, "spark__hive"), 400)
    assert "it is the backup of" in convert("--undo", f"{db}.managed__hive")["managed__hive"]["error"]
    assert "REST: 2 of 2 tables" in verglas("tables", settings(), "--namespace", db).stdout
    entry = hive.entry(db, "spark")
    assert (entry.owner, entry.parameters["comment"], entry.sd.serdeInfo.parameters) == ("etl", "Orders", {})
    assert not [key for key in entry.parameters if key.startswith("spark.")]
    assert set(outcomes(convert("--apply", *patterns)).values()) == {"unchanged"}

    assert set(outcomes(convert("--undo", *patterns)).values()) == {"restored"}
    assert [state_of(hive, table) for table in tables] == before
    assert not local_path(tables[1].folder + "/metadata").exists()

    convert("--apply", *patterns)
    over_rest.load_table(f"{db}.spark").append(ids(2))
    assert "Add --force" in convert("--undo", f"{db}.spark")["spark"]["error"]
    assert set(outcomes(convert("--finish", *patterns)).values()) == {"finished"}
    assert sorted(hive.call("get_all_tables", db)) == ["managed", "spark"]
    assert ids_of(over_rest, f"{db}.spark") == [1, 2]
    assert "gc.enabled" not in rest.load(db, "spark")["metadata"]["properties"]
    assert "no backup" in convert("--undo", f"{db}.spark")["spark"]["error"]
    for table, (_, _, files) in zip(tables, before, strict=True):
        assert files.items() <= table.files().items()


@pytest.mark.full
def test_undo_never_harms_another_table_or_drops_commits_unasked(
    convert, rest, over_rest, hive, plain_table, db
):
    tables = {
        name: plain_table(db, name, keys=BY_DAY).add_partition("a", content=ids(1))
        for name in ("renamed", "replaced", "dropped", "purged")
    }
    convert("--apply", f"{db}.*")
    rest.try_rename(f"{db}.renamed", f"{db}.new_name")
    rest.try_drop(db, "replaced")
    rest.create(db, "replaced", location=tables["replaced"].folder + "2")
    over_rest.load_table(f"{db}.dropped").delete("id = 1")
    rest.try_drop(db, "dropped")
    rest.purge(db, "purged")

    assert (
        "was converted, written and then dropped" in convert("--apply", f"{db}.dropped")["dropped"]["error"]
    )
    errors = {name: line["error"] for name, line in convert("--undo", f"{db}.*").items()}
    assert f"{db}.new_name also uses its folder" in errors["renamed"]
    assert "another table has taken its name" in errors["replaced"]
    assert "Add --force" in errors["dropped"]
    assert outcomes(convert("--undo", "--force", f"{db}.*")) == {
        "renamed": "refused",
        "replaced": "refused",
        "dropped": "restored",
    }
    for name in ("new_name", "dropped", "purged"):
        assert ids_of(over_rest, f"{db}.{name}") == [1]


@pytest.mark.full
def test_undo_spares_a_new_table_in_the_folder_and_one_that_has_lost_files(
    convert, rest, over_rest, hive, files, plain_table, db
):
    recreated, compacted = (
        plain_table(db, name).write("part", ids(1)) for name in ("recreated", "compacted")
    )
    convert("--apply", f"{db}.*")
    rest.try_drop(db, "recreated")
    pointer = rest.create(db, "recreated", location=recreated.folder)["metadata-location"]
    rest.commit(db, {"action": "remove-properties", "removals": ["gc.enabled"]}, name="compacted")
    files.delete(f"{compacted.folder}/part")

    lines = convert("--undo", "--force", f"{db}.*")
    assert "another table has taken its name" in lines["recreated"]["error"]
    assert "allowed to delete its files" in lines["compacted"]["error"]
    rest.try_drop(db, "recreated")
    assert "Add --force" in convert("--undo", recreated.full_name)["recreated"]["error"]
    assert local_path(pointer).exists()


def test_what_only_a_conversion_refuses(convert, verglas, settings, plain_table, db):
    plain_table(db, "twin", location=plain_table(db, "shared").folder)
    plain_table(db, "taken")
    plain_table(db, "taken__hive", stored_as="avro")
    plain_table(db, "metadata", keys=BY_DAY).write("metadata/notes", b"mine")
    table = plain_table(db, "data", keys=BY_DAY)
    table.add_partition("a", content=ids(1), location=f"{table.folder}/data/a")
    plain_table(db, "x" * 125)
    plain_table(db, "borrower", keys=BY_DAY).add_partition("a", location=f"{table.folder}/data/a")
    errors = {name: line["error"] for name, line in convert("--apply", f"{db}.*", f"{db}.absent").items()}
    for name, reason in {
        "twin": "also uses its folder",
        "borrower": f"{db}.data also uses",
        "taken": "needed for the backup",
        "metadata": "already has",
        "data": "Iceberg writes to the folder",
        "x" * 125: "longer than 128",
        "absent": "does not exist",
    }.items():
        assert reason in errors[name]
    plain_table(db, "fine").write("part", ids(1))
    plain_table(db, "damaged").write("part", b"not Parquet at all")
    report = json.loads(verglas("tables", settings(), "--json", "--namespace", db, "--read-files").stdout)
    assert [line["name"] for line in report if line["can_convert"]] == ["fine"]
    assert {line["name"]: line["file_format"] for line in report if not line["can_serve"]} == {
        "damaged": "parquet",
        "taken__hive": "avro",
    }
    assert "read-only" in convert("--apply", f"{db}.fine", config=settings(read_only=True))["fine"]["error"]


def test_a_writer_that_comes_before_the_rename_gets_its_table_back(
    convert, settings, proxy, hive, plain_table, db
):
    table = plain_table(db, is_managed=True, location=None).write("early", ids(1))
    before = hive.entry(db)
    proxy.intercept(ALTER, after(lambda: table.write("late", ids(2))))
    error = convert("--apply", table.full_name, config=settings(proxy.uri))["t"]["error"]
    assert "a Hive writer changed it" in error
    assert (hive.entry(db), set(table.files())) == (before, {"early", "late"})


def test_writers_that_come_after_it_are_reported(convert, over_rest, settings, proxy, hive, plain_table, db):
    by_path, by_name = (plain_table(db, name).write("early", ids(1)) for name in ("a", "b"))
    stale = hive.entry(db, "b")
    proxy.intercept("create_table", before_the_reply(lambda: by_path.write("late", ids(2))))
    proxy.intercept("unlock", before_the_reply(lambda: hive.alter(stale)), skip=1)
    lines = convert("--apply", f"{db}.*", config=settings(proxy.uri))
    assert f"its newest file is {by_path.folder}/late" in lines["a"]["error"]
    assert "replaced or dropped its Iceberg entry" in lines["b"]["error"]
    assert "has changed its files" in convert("--finish", by_path.full_name)["a"]["error"]
    assert outcomes(convert("--undo", f"{db}.*")) == {"a": "restored", "b": "restored"}
    assert (ids_of(over_rest, by_path.full_name), ids_of(over_rest, by_name.full_name)) == ([1, 2], [1])


@pytest.fixture
def crash(settings, proxy, hive, tmp_path):
    """Runs the command, and kills it just before or just after one of its writes to the metastore."""

    def run(flag, table, method, skip, is_applied):
        def kill(call):
            if is_applied:
                call.forward()
            process.kill()

        proxy.intercept(method, kill, skip=skip)
        (file := tmp_path / "crashing.yaml").write_text(yaml.safe_dump(settings(proxy.uri)))
        process = subprocess.Popen(
            [gateway_binary(), "convert", "--config", file, flag, table.full_name], env=isolated_environment()
        )
        assert process.wait(60) == -9
        for lock_id in {lock.lockid for lock in hive.locks(table.db)}:
            hive.unlock(lock_id)

    return run


@pytest.mark.full
def test_a_crash_at_any_step_can_be_continued_or_undone(crash, convert, over_rest, hive, plain_table, db):
    def new_table(name):
        table = plain_table(db, name, is_managed=True, location=None).write("part", ids(1))
        states[name] = table, state_of(hive, table)
        return table

    states = {}
    applying = [(ALTER, 0, True), (ALTER, 1, True), ("create_table", 0, False), ("create_table", 0, True)]
    undoing = [("drop_table", 0, True), (ALTER, 0, False), (ALTER, 0, True)]
    for number, step in enumerate(applying):
        crash("--apply", new_table(f"forward{number}"), *step)
        crash("--apply", new_table(f"back{number}"), *step)
    convert("--undo", f"{db}.back*")
    undone = [new_table(f"forward_and_back{number}") for number in range(len(undoing))]
    convert("--apply", f"{db}.forward*")
    for table, step in zip(undone, undoing, strict=True):
        crash("--undo", table, *step)
    convert("--undo", f"{db}.forward_and_back*")
    crash("--finish", states["forward0"][0], "drop_table", 0, False)
    assert set(outcomes(convert("--finish", f"{db}.*")).values()) == {"finished"}

    assert sorted(hive.call("get_all_tables", db)) == sorted(states)
    for name, (table, before) in states.items():
        assert ids_of(over_rest, table.full_name) == [1]
        assert state_of(hive, table) == before if "back" in name else hive.pointer(db, name)

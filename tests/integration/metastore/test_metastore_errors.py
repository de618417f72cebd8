"""What the metastore's own errors become. Run these on each metastore, since the wording differs."""

import getpass
from concurrent.futures import ThreadPoolExecutor

import pytest

from database_faults import lock_rows, unreadable_databases
from env.database import MariaDb, PostgreSql
from env.metastore import Metastore
from env.thrift_proxy import ThriftProxy
from rest_client import eventually, local_path, metadata_files, refused, set_properties
from thrift_faults import ALTER

_AUTHORIZATION = "org.apache.hadoop.hive.ql.security"
STORAGE_BASED = {
    "hive.metastore.pre.event.listeners": f"{_AUTHORIZATION}.authorization.AuthorizationPreEventListener",
    "hive.security.metastore.authorization.manager": (
        f"{_AUTHORIZATION}.authorization.StorageBasedAuthorizationProvider"
    ),
}


class TestWhenTheDatabaseFails:
    @pytest.fixture(scope="class")
    @staticmethod
    def impatient(tmp_path_factory, flavor):
        """A metastore that runs a call twice at most, and waits a second for a row."""
        directory = tmp_path_factory.mktemp("impatient")
        # Nothing outside its process can lock a row of Derby's.
        with (MariaDb if flavor.database == "mariadb" else PostgreSql)(directory) as database:
            database.limit_lock_waits(1)
            settings = {"hive.hmshandler.retry.attempts": "1"}
            with Metastore(directory, version=flavor.version, database=database, settings=settings) as server:
                yield server

    @pytest.fixture
    def scene(self, impatient, start_gateway, new_name):
        rest = start_gateway(args=["--metastore", impatient.uri])
        db = rest.create_namespace(new_name())
        return rest, db, rest.create(db), impatient.database

    def test_a_row_lock_timeout_is_503(self, scene):
        rest, db, _, database = scene
        table = rest.commit(db, set_properties(first="yes"))
        with database.transaction() as run:
            run(lock_rows(database, "TABLE_PARAMS"))
            refused(rest.try_commit(db, set_properties(a="b")), 503)
        assert (rest.load(db), len(metadata_files(table))) == (table, 2)

    def test_a_failed_query_for_the_database_is_503(self, impatient, flavor, start_gateway, new_name):
        """The metastore reports it as a missing database, and each call words that in its own way."""

        def fail_the_query(call):
            with unreadable_databases(impatient.database):
                reply = call.forward()
            call.reply(reply)

        with ThriftProxy(impatient.port) as proxy:
            rest = start_gateway(args=["--metastore", proxy.uri])
            db, empty = rest.create_namespace(new_name()), rest.create_namespace(new_name())
            rest.create(db)
            rest.commit(db, set_properties(first="yes"))
            change = {"updates": {"a": "b"}}
            requests = [
                ("get_database", lambda: rest.send("GET", f"namespaces/{db}")),
                ("create_table", lambda: rest.try_create(db, "new")),
                (ALTER, lambda: rest.try_commit(db, set_properties(a="b"))),
                (ALTER, lambda: rest.try_rename(f"{db}.t", f"{db}.u")),
                ("drop_table", lambda: rest.try_drop(db, "u")),
                ("drop_database", lambda: rest.send("DELETE", f"namespaces/{empty}")),
            ]
            if flavor.major > 2:  # Hive 2 reports every `alter_database` as a success.
                requests.append(
                    ("alter_database", lambda: rest.send("POST", f"namespaces/{db}/properties", change))
                )
            for method, request in requests:
                proxy.intercept(method, fail_the_query, times=None)
                refused(request(), 503)
                proxy.clear()
                assert request().ok

    def test_a_session_that_is_cut_during_the_probe_does_not_weaken_the_mode(self, scene, flavor):
        if flavor.major == 3:
            pytest.skip("Hive 3 has no conditional swap to lose")
        rest, db, _, database = scene
        with ThreadPoolExecutor(1) as pool, database.transaction() as run:
            run(lock_rows(database, "TABLE_PARAMS"))
            commit = pool.submit(rest.try_commit, db, set_properties(a="b"))
            database.cut(eventually(lambda: database.sessions(waiting=True)))
        assert commit.result().status_code in (200, 503)
        eventually(lambda: rest.try_commit(db, set_properties(c="d")).ok)
        assert rest.gateway.metric("verglas_hms_commit_mode", mode="lock_and_condition") == 1
        assert not rest.logged("lock alone")


class TestWithStorageBasedAuthorization:
    @pytest.fixture(scope="class")
    @staticmethod
    def guarded(tmp_path_factory, flavor):
        if flavor.version not in ("2.3.10", "4.2.1"):
            pytest.skip("The authorizer is a part of Hive's query engine, which this class path lacks")
        with flavor.start(tmp_path_factory.mktemp("guarded"), settings=STORAGE_BASED) as server:
            yield server

    @pytest.fixture
    def as_user(self, guarded, start_gateway):
        def start(user):
            catalog = {"metastore": {"uris": [guarded.uri], "user": user}, "warehouse": guarded.warehouse}
            return start_gateway({"catalogs": {"lake": catalog}})

        return start

    def test_a_denial_is_403(self, as_user, new_name):
        owner, stranger = as_user(getpass.getuser()), as_user("stranger")
        db = owner.create_namespace(new_name())
        table = owner.create(db)

        assert stranger.load(db) == table
        for response in (
            stranger.try_commit(db, set_properties(a="b")),
            stranger.try_create(db, "new"),
            stranger.try_rename(f"{db}.t", f"{db}.u"),
            stranger.try_drop(db),
        ):
            refused(response, 403)
        local_path(table["metadata"]["location"]).chmod(0o700)
        refused(stranger.try_load(db), 403)
        assert (owner.tables(db), owner.load(db), len(metadata_files(table))) == (["t"], table, 1)

    def test_a_gateway_that_may_not_read_default_is_ready(self, as_user, guarded):
        warehouse = local_path(guarded.warehouse)
        warehouse.mkdir(exist_ok=True)
        warehouse.chmod(0o711)
        try:
            stranger = as_user("stranger")
            refused(stranger.send("GET", "namespaces/default"), 403)
            assert as_user("stranger").ops("/readyz").status_code == 200
        finally:
            warehouse.chmod(0o755)


def test_a_location_that_hive_4_keeps_for_managed_tables_is_400(start_gateway, flavor, tmp_path):
    if flavor.major < 4:
        pytest.skip("Only Hive 4 keeps managed and external tables apart")
    external = {"metastore.warehouse.external.dir": (tmp_path / "external").as_uri()}
    with flavor.start(tmp_path / "metastore", settings=external) as metastore:
        rest = start_gateway(args=["--metastore", metastore.uri, "--location", tmp_path.as_uri()])
        rest.create(db := rest.create_namespace("sales"))
        response = rest.try_commit(db, {"action": "set-location", "location": f"{metastore.warehouse}/t"})
    assert "location should not be located within" in refused(response, 400)

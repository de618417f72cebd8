"""A grant's `locations`, with and without credential vending, and a reload of the catalog's `locations`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from credentials import ALL, allow, deny
from env.gateway import Gateway
from keyless import VENDING, Engine, client_with, key_of, keyless_settings, succeeds, withheld
from rest_client import ok, refused, set_properties

STAGED = {"stage-create": True}


@pytest.fixture(scope="module", params=["vending", "plain"])
def team_gateway(request, tmp_path_factory, settings, store, issuer):
    bronze = f"s3a://{store.bucket}/bronze"
    grants = [
        allow("user:admin", ALL, "*"),
        allow("group:crm", ALL, "*.crm_*") | {"locations": [f"{bronze}/crm"]},
        allow("group:web", ALL, "*.web_*") | {"locations": [f"{bronze}/web"]},
        allow("group:crm", ["create"], "*.other"),
        allow("group:dba", ALL, "*") | {"locations": [f"{bronze}/dba"]},
        deny("group:dba", ["read"], "*.secret", "*.a?b"),
        allow("user:reader", ["read"], "*"),
        deny("group:crm", ["read"], "*.crm_secret_backup_"),
    ]
    locations = [f"s3://{store.bucket}/warehouse", bronze, f"{bronze}/crm"]
    s3 = VENDING if request.param == "vending" else {}
    config = keyless_settings(settings, store, issuer, s3, grants=grants, locations=locations)
    with Gateway(tmp_path_factory.mktemp("teams"), config=config) as server:
        server.vends = bool(s3)
        yield server


@pytest.fixture
def engine(team_gateway, issuer):
    return lambda user, *groups: Engine(team_gateway, issuer.token(user, groups))


@pytest.fixture
def crm(engine):
    return engine("ann", "crm")


@pytest.fixture
def plain(start_gateway, settings, store):
    """A gateway with no rules for locations, which stands for a Thrift client."""
    return start_gateway(
        settings(locations=[f"s3://{store.bucket}"], warehouse=f"s3://{store.bucket}/warehouse")
    )


@pytest.fixture
def area(store, db):
    return f"s3a://{store.bucket}/bronze/crm/{db}"


def test_a_team_creates_drops_and_registers_at_any_depth(crm, engine, store, area, db):
    for name, location in (("crm_g", f"{area}g"), ("crm_deep", f"{area}/a/b/c")):
        created = crm.create(db, name, location=location)
        ok(crm.try_drop(db, name), 204)
        ok(crm.try_register(db, created["metadata-location"], name))
        loaded = engine("reader").load(db, name)
        if crm.gateway.vends:
            s3 = client_with(loaded["config"])
            assert succeeds(s3.get_object, Bucket=store.bucket, Key=key_of(created["metadata-location"]))
            assert not succeeds(s3.list_objects_v2, Bucket=store.bucket, Prefix="bronze/crm/")


def test_the_locations_are_for_the_grants_callers_and_tables_only(crm, engine, area, db):
    refused(engine("bob", "web").try_create(db, "web_t", location=f"{area}/t"), 403)
    refused(crm.try_create(db, "other", location=f"{area}/t"), 403)
    for location in (area.replace("/crm/", "/crm2/"), area.replace("/crm/", "/web/")):
        assert "grant with `locations`" in refused(crm.try_create(db, "crm_t", location=location), 403)
    file = engine("bob", "web").create(db, "web_t", location=area.replace("/crm/", "/web/"))[
        "metadata-location"
    ]
    ok(engine("admin").try_drop(db, "web_t"), 204)
    refused(crm.try_register(db, file, "crm_t"), 403)


@pytest.mark.parametrize("occupant", ["iceberg", "hive"])
def test_a_folder_that_overlaps_another_tables_is_refused(crm, admin, hive, new_name, area, db, occupant):
    crm.create(db, "crm_first", location=f"{area}/first")  # The gateway has now read the entries once.
    elsewhere = admin.create_namespace(new_name())
    if occupant == "iceberg":
        file = admin.create(elsewhere, "secret", location=f"{area}/a/b")["metadata-location"]
        refused(crm.try_register(db, file, "crm_t"), 403)
    else:
        hive.create(elsewhere, "secret", location=f"{area}/a/b")
    for folder in ("a", "a/b", "a/b/c", "a/b/metadata", "a//b"):
        assert "secret" not in refused(crm.try_create(db, "crm_t", location=f"{area}/{folder}"), 403)
    crm.create(db, "crm_t", location=f"{area}/a/b2")
    move = {"action": "set-location", "location": f"{area}/a/b/c"}
    refused(crm.try_commit(db, move, name="crm_t"), 403)


@pytest.mark.parametrize("path", ["write.metadata.path", "write.data.path"])
def test_a_team_registers_a_table_with_a_write_path_beside_its_folder(crm, plain, store, area, db, path):
    def dropped(name, beside):
        created = plain.create(db, name, location=f"{area}/{name}", properties={path: beside})
        ok(crm.try_drop(db, name), 204)
        return created["metadata-location"]

    ok(crm.try_register(db, dropped("crm_t", f"{area}/beside"), "crm_t"))
    assert crm.commit(db, set_properties(a="1"), name="crm_t")["metadata"]["properties"][path]
    if crm.gateway.vends:
        s3 = client_with(crm.load(db, "crm_t")["config"])
        assert not succeeds(s3.list_objects_v2, Bucket=store.bucket, Prefix=key_of(f"{area}/beside/"))
    if crm.gateway.vends or path == "write.metadata.path":
        refused(crm.try_register(db, dropped("crm_inside", f"{area}/crm_t/x"), "crm_inside"), 403)
        refused(crm.try_register(db, dropped("crm_web", area.replace("/crm/", "/web/")), "crm_web"), 403)


def test_a_file_in_a_teams_locations_opens_no_folder_outside_them(crm, plain, area, db):
    properties = {"write.metadata.path": f"{area}/beside"}
    created = plain.create(db, "crm_t", location=area.replace("/crm/", "/web/"), properties=properties)
    ok(crm.try_drop(db, "crm_t"), 204)
    refused(crm.try_register(db, created["metadata-location"], "crm_t"), 403)


def test_in_the_namespaces_folder_only_the_names_of_others_are_reserved(engine, plain, store, new_name):
    dba, db = engine("dan", "dba"), new_name()
    home = f"s3a://{store.bucket}/bronze/dba/{db}"
    plain.create_namespace(db, location=home)
    for number, top in enumerate(("raw", "v1.2", "dt=1", "dt=2024", "my data")):
        dba.create(db, f"t{number}", location=f"{home}/{top}/t")
    for top in ("secret", "Secret", "secret-" + "0a" * 16, "a+b", "a=2bb", "long==0a"):
        assert "reserved" in refused(dba.try_create(db, location=f"{home}/{top}/t"), 403)


def test_a_table_keeps_its_write_path_and_its_old_folder(crm, plain, store, area, db):
    plain.create(db, "spread", properties={"write.data.path": f"{area}/data"})
    old = plain.create(db, "moved", location=f"{area}/old")["metadata-location"]
    plain.commit(
        db,
        {"action": "set-location", "location": f"s3://{store.bucket}/warehouse/{db}.db/moved"},
        name="moved",
    )
    assert "overlaps" in refused(crm.try_create(db, "crm_t", location=f"{area}/data"), 403)
    assert "still in the metastore" in refused(crm.try_register(db, old, "crm_t"), 403)
    if crm.gateway.vends:
        assert "not empty" in refused(crm.try_create(db, "crm_t", location=f"{area}/old"), 403)


def test_namespaces_roots_and_hidden_folders_are_refused(crm, hive, admin, new_name, store, area, db):
    database = hive.call("get_database", admin.create_namespace(new_name()))
    database.name, database.locationUri = new_name(), f"{area}/x/ns"
    hive.call("create_database", database)
    for location in (
        f"{area}/x",
        f"{area}/x/ns",
        f"{area}/x/ns/t",
        f"{area}/.verglas-claims/t",
        f"{area}/later.db/t",
        f"s3://{store.bucket}/bronze/crm",
    ):
        refused(crm.try_create(db, "crm_t", location=location), 403)


def test_a_table_takes_over_the_folder_of_its_spark_backup(crm, hive, store, area, db):
    for name in ("crm_t", "crm_secret"):
        hive.create(db, f"{name}_backup_", location=f"{area}/{name}")
        store.client().put_object(Bucket=store.bucket, Key=key_of(f"{area}/{name}/part"), Body=b"rows")
    refused(crm.try_create(db, "crm_secret", location=f"{area}/crm_secret"), 403)
    refused(crm.try_create(db, "crm_other", location=f"{area}/crm_t"), 403)
    staged = crm.create(db, "crm_t", location=f"{area}/crm_t", **STAGED)
    ok(crm.try_commit_staged(db, staged["metadata"], "crm_t"))
    assert ("storage-credentials" in crm.load(db, "crm_t")) == crm.gateway.vends


@pytest.mark.parametrize("team_gateway", ["vending"], indirect=True)
class TestWithVending:
    def test_a_staged_table_keeps_others_out_of_its_folder(self, crm, engine, area, db):
        staged = crm.create(db, "crm_t", location=f"{area}/a/b", **STAGED)
        endpoint = staged["config"]["client.refresh-credentials-endpoint"]
        assert [each["prefix"] for each in ok(crm.follow(endpoint))["storage-credentials"]] == [f"{area}/a/b"]
        colleague = engine("carl", "crm")
        refused(colleague.follow(endpoint), 404)
        for folder in ("a", "a/b", "a/b/c"):
            refused(colleague.try_create(db, "crm_u", location=f"{area}/{folder}"), 403)
        ok(crm.try_commit_staged(db, staged["metadata"], "crm_t"))

    def test_of_overlapping_folders_at_most_one_is_given_out(self, crm, area, db):
        with ThreadPoolExecutor(3) as threads:
            for turn in range(4):
                folders = {f"crm_{turn}_{depth}": f"{area}/{turn}" + "/x" * depth for depth in range(3)}
                replies = [
                    threads.submit(crm.try_create, db, name, location=at) for name, at in folders.items()
                ]
                assert sorted(reply.result().status_code for reply in replies) in ([403] * 3, [200, 403, 403])

    def test_an_administrator_may_choose_any_empty_folder(self, admin, store, db):
        folder = f"s3a://{store.bucket}/bronze/{db}/deep"
        assert admin.create(db, location=f"{folder}/g")["storage-credentials"]
        assert admin.create(db, "in_root", location=f"s3a://{store.bucket}/bronze/crm/{db}")[
            "storage-credentials"
        ]
        refused(admin.try_create(db, "inner", location=f"{folder}/g/inner"), 403)
        store.client().put_object(Bucket=store.bucket, Key=key_of(f"{folder}/raw/file"), Body=b"rows")
        assert "not empty" in refused(admin.try_create(db, "raw", location=f"{folder}/raw"), 403)

    def test_a_backup_outside_the_grants_locations_still_shares_the_folder(self, rest, admin, hive, home, db):
        rest.create(db, location=f"{home}/t")
        hive.create(db, "t_backup_", location=f"{home}/t")
        assert "Another entry" in withheld(admin.load(db))


def test_check_does_not_report_a_migrated_table_that_gets_credentials(
    verglas, settings, issuer, store, hive, plain, area, db
):
    def tables_without_credentials(*grant_locations):
        grant = allow("*", ALL, "*") | ({"locations": list(grant_locations)} if grant_locations else {})
        config = keyless_settings(
            settings, store, issuer, VENDING, grants=[grant], locations=[f"s3://{store.bucket}"]
        )
        lines = json.loads(verglas("check", config, "--json").stdout)
        (line,) = (line for line in lines if line["check"] == "folders")
        return int(line["detail"].split()[0]) if line["status"] == "warn" else 0

    hive.create(db, "t_backup_", location=f"{area}/t")
    plain.create(db, location=f"{area}/t")
    assert tables_without_credentials(area) == tables_without_credentials() - 1


def test_locations_need_create(verglas, settings, issuer):
    grant = allow("*", ["read"], "*") | {"locations": ["s3://lake/team"]}
    done = verglas("serve", settings(grants=[grant]) | {"auth": {"oidc": [issuer.settings()]}})
    assert "needs `create`" in done.stderr


def test_the_roots_that_check_prints_can_be_pasted_and_reloaded(
    start_gateway, verglas, settings, store, rest, new_name
):
    db, narrow = rest.create_namespace(new_name()), settings()
    wide = start_gateway(
        settings(locations=[*narrow["catalogs"]["lake"]["locations"], f"s3://{store.bucket}"])
    )
    for name, folder in (("a", "old/x.db/a"), ("b", "old/y.db/b"), ("c", "silver/team/c")):
        wide.create(db, name, location=f"s3a://{store.bucket}/{db}/{folder}")
    served = start_gateway(narrow)
    assert not served.try_load(db, "a").ok

    lines = json.loads(verglas("check", narrow, "--json").stdout)
    (remedy,) = (line["remedy"] for line in lines if line["check"] == "locations")
    pasted = yaml.safe_load(remedy[remedy.index("locations: [") : remedy.index("]") + 1])
    assert [root.split(db)[1] for root in pasted["locations"] if f"/{db}/" in root] == [
        "/old/",
        "/silver/team/",
    ]
    assert served.gateway.reload(settings(**pasted))["message"] == "reloaded"
    assert all(served.try_load(db, name).ok for name in "abc")

    served.gateway.reload(narrow)
    assert not served.try_load(db, "a").ok

"""Nothing that a client can set widens what engines are let into. The caller here holds every table."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote
from uuid import uuid4

import pyarrow as pa
import pytest

from keyless import SIGNING, VENDING, client_with, folder_of, key_of, succeeds, withheld
from rest_client import append, ok, refused, set_properties

STAGED = {"stage-create": True}
WRITE_PATHS = (
    "write.data.path",
    "write.metadata.path",
    "write.object-storage.path",
    "write.folder-storage.path",
)


@pytest.fixture
def victim(admin, db):
    return admin.create(db, "victim")


@pytest.fixture
def places(victim, admin, hive, store, db, home, new_name):
    """Those where no new table may be, with words of the reason."""
    location, warehouse = victim["metadata"]["location"], home.rpartition("/")[0]
    store.client().put_object(Bucket=store.bucket, Key=key_of(f"{home}/plain/rows.csv"), Body=b"1")
    hive.create(db, "empty")
    return {
        location: "in use",
        f"{location.replace('s3:', 's3a:')}/": "in use",
        f"{home}/plain": "in use",
        f"{home}/empty": "in use",
        f"{location}/data": "overlaps another table's",
        f"{home}/empty/deeper": "overlaps another table's",
        f"{home}//fresh": "empty segment",
        home: "is or holds a namespace's",
        warehouse: "is or holds a namespace's",
        f"{warehouse}/fresh": "could be a namespace's",
        f"{warehouse}/{admin.create_namespace(new_name())}.db/fresh": "ends in .db",
        f"{home}/*": "could stand for",
        f"{home}/victi?": "could stand for",
        f"{home}/${{aws:username}}": "could stand for",
        f"{home}/.verglas-claims": "hidden",
        f"{home}/sales.db": "namespace's folder",
        f"s3://{store.bucket}/elsewhere/t": "`locations`",
    }


def copy_of(table, store, file, **changes):
    store.client().put_object(
        Bucket=store.bucket, Key=key_of(file), Body=json.dumps(table["metadata"] | changes)
    )
    return file


def test_a_new_table_never_gets_the_folder_of_one_that_was_renamed(start_keyless, db, home):
    locations = set()
    for number, mode in enumerate((VENDING, SIGNING)):
        admin = start_keyless(mode)("admin")
        locations.add(admin.create(db)["metadata"]["location"])
        ok(admin.try_rename(f"{db}.t", f"{db}.old{number}"), 204)
    assert len(locations) == 2
    assert all(re.fullmatch(f"{home}/t-[0-9a-f]{{32}}", location) for location in locations)


def test_a_renamed_table_keeps_its_credentials(victim, admin, db, new_name):
    other = admin.create_namespace(new_name())
    ok(admin.try_rename(f"{db}.victim", f"{other}.t"), 204)
    assert admin.load(other)["storage-credentials"][0]["prefix"] == victim["metadata"]["location"]


def test_no_way_to_choose_a_location_leads_to_anothers_files(places, admin, db):
    metadata = admin.create(db)["metadata"]
    for location, reason in places.items():
        assert reason in refused(admin.try_create(db, "new", location=location), 403)
        assert reason in refused(admin.try_create(db, "new", location=location, **STAGED), 403)
        assert reason in refused(admin.try_commit_staged(db, metadata, "new", location=location), 403)
        assert reason in refused(admin.try_commit(db, {"action": "set-location", "location": location}), 403)
    assert admin.tables(db) == ["t", "victim"]
    assert admin.load(db)["metadata"] == metadata


def test_a_fresh_folder_can_be_chosen_and_leaves_no_claim(admin, db, home, store):
    assert admin.create(db, location=f"{home}/a b+é")["storage-credentials"][0]["prefix"] == f"{home}/a b+é"
    admin.commit(db, {"action": "set-location", "location": f"{home}/moved"})
    assert admin.load(db)["storage-credentials"][0]["prefix"] == f"{home}/moved"
    claims = store.client().list_objects_v2(Bucket=store.bucket, Prefix=key_of(f"{home}/.verglas-claims/"))
    assert claims["KeyCount"] == 0


def test_a_staged_folder_is_taken(engine, admin, db, home, store):
    staged = engine("writer").create(db, location=f"{home}/t", **STAGED)
    assert (
        store.client().list_objects_v2(Bucket=store.bucket, Prefix=f"{folder_of(staged)}/")["KeyCount"] == 0
    )
    assert "claimed" in refused(admin.try_create(db, location=f"{home}/t"), 403)
    assert "claimed" in refused(admin.try_commit_staged(db, staged["metadata"]), 403)
    assert "claimed" in refused(engine("writer").try_create(db, "new", location=f"{home}/t"), 403)
    store.client().put_object(Bucket=store.bucket, Key=f"{folder_of(staged)}/data/rows", Body=b"1")
    again = engine("writer").create(db, location=f"{home}/t", **STAGED)
    ok(engine("writer").try_commit_staged(db, again["metadata"]))


def test_one_of_several_who_race_for_a_folder_gets_it(admin, db, home):
    def create(number):
        return admin.try_create(
            db, f"t{number}", location=f"{home}/wanted", **{"stage-create": number % 2 == 0}
        )

    with ThreadPoolExecutor(8) as pool:
        assert sorted(response.status_code for response in pool.map(create, range(8))) == [200] + [403] * 7


@pytest.mark.parametrize("key", WRITE_PATHS)
def test_a_write_path_stays_inside_the_table(key, victim, admin, db, home):
    admin.create(db, location=f"{home}/t")
    theirs = victim["metadata"]["location"]
    for path in (home, theirs, f"{theirs}/data", f"{home}/t2"):
        assert key in refused(admin.try_commit(db, set_properties(**{key: path})), 403)
        assert key in refused(admin.try_create(db, "new", properties={key: path}), 403)
    admin.commit(db, set_properties(**{key: f"{home}/t/own"}))


@pytest.mark.parametrize("name", ["*", "victi?", "${username}"])
def test_a_name_never_becomes_a_pattern_in_credentials(name, victim, admin, flavor, db, store):
    if flavor.major < 4:
        refused(admin.try_create(db, name), 400)
        refused(admin.send("POST", "namespaces", {"namespace": [db + name]}), 400)
        return
    ok(admin.send("POST", "namespaces", {"namespace": [db + name]}))
    for table in (admin.create(db, name), admin.create(quote(db + name, safe=""))):
        assert not set("*?$") & set(table["storage-credentials"][0]["prefix"])
        read = client_with(table["config"]).get_object
        assert succeeds(read, Bucket=store.bucket, Key=key_of(table["metadata-location"]))
        assert not succeeds(read, Bucket=store.bucket, Key=key_of(victim["metadata-location"]))


def test_register_is_no_way_in(victim, admin, db, home, store):
    location = victim["metadata"]["location"]
    own = f"{home}/own/metadata/00000-{uuid4()}.metadata.json"
    assert "Another table" in refused(admin.try_register(db, victim["metadata-location"]), 403)
    assert "does not contain that file" in refused(admin.try_register(db, copy_of(victim, store, own)), 403)
    assert "is or holds" in refused(admin.try_register(db, copy_of(victim, store, own, location=home)), 403)
    inside = copy_of(
        victim, store, f"{location}/data/00000-{uuid4()}.metadata.json", location=f"{location}/data"
    )
    assert "overlaps another table's" in refused(admin.try_register(db, inside), 403)
    astray = copy_of(victim, store, own, location=f"{home}/own", properties={"write.data.path": location})
    assert "write.data.path" in refused(admin.try_register(db, astray), 403)

    ok(admin.try_drop(db, "victim"), 204)
    registered = ok(admin.try_register(db, victim["metadata-location"]))
    assert registered["storage-credentials"][0]["prefix"] == location


def test_what_was_set_over_thrift_gets_nothing_wider_than_a_table(victim, admin, hive, db, home, store):
    warehouse = home.rpartition("/")[0]
    reasons = {
        f"s3://{store.bucket}/elsewhere/t": "`locations`",
        warehouse: "is or holds",
        home: "is or holds",
        f"{warehouse}/sales.db": "could be a namespace's",
        f"{warehouse}/sales": "could be a namespace's",
        f"{home}/a?": "could stand for",
    }
    for number, (location, reason) in enumerate(reasons.items()):
        file = copy_of(victim, store, f"{home}/files/00000-{uuid4()}.metadata.json", location=location)
        hive.register(db, f"t{number}", file, location=location)
        assert reason in withheld(admin.load(db, f"t{number}"))
        assert reason in refused(admin.send("GET", f"namespaces/{db}/tables/t{number}/credentials"), 403)

    legacy = f"{warehouse}/{db}_team/2019/orders"
    hive.register(
        db, "t", copy_of(victim, store, f"{legacy}/v1.metadata.json", location=legacy), location=legacy
    )
    admin.commit(db, set_properties(a="1"))
    assert admin.load(db)["storage-credentials"][0]["prefix"] == legacy


def test_metadata_that_was_rewritten_in_place_opens_nothing(victim, start_keyless, admin, db, store):
    table = admin.create(db)
    copy_of(table, store, table["metadata-location"], location=victim["metadata"]["location"])
    replica = start_keyless(VENDING)("writer")
    assert "but the metastore" in withheld(replica.load(db))
    assert "must agree" in refused(replica.try_commit(db, set_properties(a="1")), 403)


def test_a_table_moves_only_while_it_leaves_nothing_behind(admin, db, home):
    move = {"action": "set-location", "location": f"{home}/moved"}
    table = admin.create(db, location=f"{home}/t", properties={"write.metadata.path": f"{home}/t/m"})
    assert "write.metadata.path" in refused(admin.try_commit(db, move), 403)
    admin.commit(db, {"action": "remove-properties", "removals": ["write.metadata.path"]})
    assert "has snapshots" in refused(admin.try_commit(db, move, *append(table["metadata"])), 403)
    admin.commit(db, *append(table["metadata"]))
    assert "has snapshots" in refused(admin.try_commit(db, move), 403)


def test_a_rename_opens_no_folder_that_was_closed(
    victim, admin, hive, over_thrift, db, home, store, new_name
):
    folder, other = f"{home.rpartition('/')[0]}/{db}_teams/a", new_name()
    over_thrift.create_namespace(other, {"location": folder})
    file = copy_of(victim, store, f"{folder}/metadata/v1.metadata.json", location=folder)
    hive.register(other, "t", file, location=folder)
    assert "would let engines" in refused(admin.try_rename(f"{other}.t", f"{db}.t"), 403)
    ok(admin.try_rename(f"{other}.t", f"{other}.u"), 204)


def test_an_abandoned_claim_does_not_open_a_later_table(engine, over_thrift, admin, db, home):
    creator = engine("creator")
    endpoint = creator.create(db, location=f"{home}/t", **STAGED)["config"][
        "client.refresh-credentials-endpoint"
    ]
    ok(creator.follow(endpoint))
    over_thrift.create_table(f"{db}.secret", pa.schema([("id", pa.int64())]), location=f"{home}/t")
    refused(creator.follow(endpoint), 404)
    for staging in ({}, STAGED):
        assert "in use" in refused(creator.try_create(db, location=f"{home}/t", **staging), 403)


def test_one_of_several_who_register_a_file_gets_it(victim, admin, db, home, store):
    ok(admin.try_drop(db, "victim"), 204)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda name: admin.try_register(db, victim["metadata-location"], name), "abcd")
        assert sorted(response.status_code for response in answers) == [200, 403, 403, 403]
    claims = store.client().list_objects_v2(Bucket=store.bucket, Prefix=key_of(f"{home}/.verglas-claims/"))
    assert claims["KeyCount"] == 0


def test_an_older_table_can_be_rolled_back_with_its_write_path(start_keyless, admin, db, home):
    before_vending = start_keyless({})("admin")
    first = before_vending.create(db, properties={"write.data.path": f"{home}/elsewhere"})
    admin.commit(db, set_properties(a="1"))
    assert (
        ok(admin.try_register(db, first["metadata-location"], overwrite=True))["metadata"]
        == first["metadata"]
    )


def test_a_name_that_the_store_cannot_hold_is_the_clients_fault(admin, db, home):
    refused(admin.try_create(db, location=f"{home}/ .."), 400)


def test_a_namespace_gets_a_fresh_folder_directly_in_a_root(victim, admin, db, home, new_name):
    def try_create(location):
        return admin.send("POST", "namespaces", {"namespace": [name], "properties": {"location": location}})

    name, warehouse = new_name(), home.rpartition("/")[0]
    reasons = {
        victim["metadata"]["location"]: "directly in",
        f"{home}/fresh": "directly in",
        warehouse: "directly in",
        home: "in use",
        f"{warehouse}/*": "could stand for",
        f"{warehouse}/t-{uuid4().hex}": "like a table's",
    }
    for location, reason in reasons.items():
        assert reason in refused(try_create(location), 403)
    moving = {"updates": {"location": victim["metadata"]["location"]}}
    assert "directly in" in refused(admin.send("POST", f"namespaces/{db}/properties", moving), 403)
    ok(try_create(f"{warehouse}/{name}"))
    refused(try_create(f"{warehouse}/{name}"), 409)
    assert admin.create(name)["storage-credentials"][0]["prefix"].startswith(f"{warehouse}/{name}/t-")


def test_a_namespace_at_a_root_chooses_no_folder_that_could_be_a_namespaces(start_keyless, db, home):
    admin = start_keyless(VENDING, warehouse=home, locations=[home])("admin")
    assert "could be a namespace's" in refused(admin.try_create(db, location=f"{home}/sales"), 403)
    assert "storage-credentials" in admin.create(db)

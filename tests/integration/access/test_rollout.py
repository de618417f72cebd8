"""Turning access control on step by step: anonymous callers, and rules that are not yet enforced."""

import json
from functools import partial

import pytest
from ranger_documents import item, policy

from credentials import ALL, EVERYTHING, allow, client, clients, deny
from env.browser import Browser
from keyless import VENDING, Engine, keyless_settings, withheld
from rest_client import SCHEMA, Rest, eventually, keyed, ok, refused, set_properties


@pytest.fixture
def with_anonymous(settings, issuer):
    def make(*grants, **catalog):
        auth = {"oidc": [issuer.settings()], "anonymous": True}
        return settings(grants=list(grants), **catalog) | {"auth": auth}

    return make


def would_break(rest):
    callers = rest.ops("/status.json").json()["rollout"]["callers"]
    return {(each["cause"], each["user"], each["peer"]): each["requests"] for each in callers}


def test_only_grants_that_name_anonymous_allow_it_anything(start_gateway, with_anonymous, rest, db, tmp_path):
    for name in ("t", "open"):
        rest.create(db, name)
    public = policy("*", policyItems=[item("all", groups=["public"], users=["{USER}"])])
    (tmp_path / "ranger.json").write_text(json.dumps({"policies": [public]}))
    wide = [allow(to, ALL, "*") for to in ("*", "user:*", "user:anon*", "group:*")]
    ranger = {"policies_file": str(tmp_path / "ranger.json")}
    nobody = start_gateway(with_anonymous(*wide, allow("anonymous", ["read"], f"{db}.open"), ranger=ranger))

    nobody.load(db, "open")
    assert nobody.tables(db) == ["open"]
    assert "Log in" in refused(nobody.try_load(db), 403)
    refused(nobody.try_commit(db, set_properties(a="1"), name="open"), 403)
    assert nobody.gateway.metric("verglas_anonymous_requests_total") == 4
    assert would_break(nobody) == {("anonymous", "anonymous", "127.0.0.1"): 4}
    assert nobody.logged("auth.anonymous is set")


def test_a_deny_for_everyone_stops_anonymous_too(start_gateway, with_anonymous, rest, db):
    rest.create(db)
    nobody = start_gateway(with_anonymous(allow("user:anonymous", ALL, "*"), deny("*", ["read"], f"{db}.t")))
    refused(nobody.try_load(db), 403)
    nobody.create(db, "other")


def test_bad_credentials_are_not_taken_for_none(start_gateway, with_anonymous, issuer, db):
    nobody = start_gateway(with_anonymous(allow("anonymous", ALL, "*")))
    for header in (
        "Bearer nonsense",
        "Bearer",
        f"Bearer {issuer.token('anonymous')}",
        f"Bearer {issuer.token('ann', exp=1)}",
        "Basic YTpi",
    ):
        refused(nobody.send("GET", "namespaces", headers={"Authorization": header}), 401)
    assert (db,) in nobody.pyiceberg().list_namespaces()


def test_no_running_client_breaks_until_the_last_step(start_gateway, settings, with_anonymous, issuer, db):
    nobody = start_gateway(settings())
    gateway = nobody.gateway
    ann, bob = (Rest(gateway, token=issuer.token(*who)) for who in (("ann", ["etl"]), ("bob", ["elt"])))
    nobody.create(db)
    etl = allow("group:etl", ALL, f"{db}.*")

    assert gateway.reload(with_anonymous(etl, enforce=False))["message"] == "reloaded"
    for caller in (nobody, ann, bob):
        caller.commit(db, set_properties(by=str(caller.token)))
    assert would_break(nobody) == {
        ("anonymous", "anonymous", "127.0.0.1"): 1,
        ("would_deny", "anonymous", "127.0.0.1"): 1,
        ("would_deny", "bob", None): 1,
    }
    assert nobody.logged("`enforce: false`")

    gateway.reload(with_anonymous(etl, allow("anonymous", ["read"], "*")))
    nobody.load(db)
    refused(bob.try_load(db), 403)

    gateway.reload(settings(grants=[etl]) | {"auth": {"oidc": [issuer.settings()]}})
    refused(nobody.try_load(db), 401)
    ann.load(db)


@pytest.mark.parametrize("step", ["taken", "undone"])
def test_a_write_in_flight_survives_the_first_step(start_gateway, settings, store, issuer, new_name, step):
    guarded = keyless_settings(settings, store, issuer, VENDING, grants=[allow("anonymous", ALL, "*")])
    guarded["auth"]["anonymous"] = True
    unguarded = keyless_settings(settings, store, issuer, VENDING, grants=[]) | {"auth": "none"}
    del unguarded["catalogs"]["lake"]["grants"]
    before, after = (unguarded, guarded) if step == "taken" else (guarded, unguarded)
    nobody = Engine(start_gateway(before).gateway, token=None)
    db = nobody.create_namespace(new_name())
    staged = nobody.create(db, **{"stage-create": True})
    create = keyed("POST", f"namespaces/{db}/tables", {"name": "keyed", "schema": SCHEMA})
    created = ok(create(nobody))

    assert nobody.gateway.reload(after)["message"] == "reloaded"
    assert ok(nobody.follow(staged["config"]["client.refresh-credentials-endpoint"]))["storage-credentials"]
    ok(nobody.try_commit_staged(db, staged["metadata"]))
    assert ok(create(nobody))["metadata-location"] == created["metadata-location"]


@pytest.mark.parametrize("hide_denied", [False, True])
def test_without_enforcement_everything_works_and_is_recorded(
    guarded, rest, db, new_name, metastore, hide_denied
):
    rest.create(db)
    bob = guarded(enforce=False, hide_denied=hide_denied)("bob", "interns")
    (line,) = bob.audited(bob.try_load(db))
    assert (line["outcome"], line["groups"], line["subject"]) == ("would_deny", ["interns"], f"{db}.t")
    assert bob.gateway.metric("verglas_auth_decisions_total", outcome="would_deny") == 1

    assert bob.tables(db) == ["t"]
    refused(bob.try_load(db, "missing"), 404)
    bob.commit(db, set_properties(a="1"))
    bob.create_view(db)
    placed = bob.try_create(db, "placed", location=f"{metastore.warehouse}/{db}-elsewhere/x")
    file = ok(placed)["metadata-location"]
    assert any("outside the folder" in each.get("reason", "") for each in bob.audited(placed))
    ok(bob.try_rename(f"{db}.placed", f"{db}.renamed"), 204)
    ok(bob.try_drop(db, "renamed"), 204)
    ok(bob.try_register(db, file, "again"))
    bob.create_namespace(new_name(), location=f"{metastore.warehouse}/{db}-chosen")
    bob.purge(db)
    refused(bob.try_create(db, "outside", location="file:///nowhere/t"), 403)


def test_without_enforcement_no_caller_gets_a_stale_load(guarded, rest, db):
    rest.create(db)
    bob = guarded(enforce=False, cache={"max_staleness": "1h"})("bob")
    bob.load(db)
    newest = rest.commit(db, set_properties(a="1"))["metadata-location"]
    assert bob.load(db)["metadata-location"] == newest


def test_without_enforcement_credentials_still_follow_the_grants(
    start_gateway, settings, store, issuer, new_name
):
    gateway = start_gateway(keyless_settings(settings, store, issuer, VENDING, enforce=False)).gateway
    admin, reader, stranger = (
        Engine(gateway, issuer.token(user)) for user in ("admin", "reader", "stranger")
    )
    db = admin.create_namespace(new_name())
    admin.create(db)
    assert reader.load(db)["storage-credentials"]
    assert "lacks the read privilege" in withheld(stranger.load(db))
    refused(stranger.send("GET", f"namespaces/{db}/tables/t/credentials"), 403)

    staged = stranger.create(db, "new", **{"stage-create": True})
    assert "lacks the create privilege" in withheld(staged)
    route = f"namespaces/{db}/tables/new/credentials"
    refused(stranger.send("GET", route, params={"staged": staged["metadata"]["location"]}), 403)


def test_without_enforcement_no_table_gets_a_name_that_opens_it(
    start_gateway, settings, store, issuer, new_name
):
    gateway = start_gateway(keyless_settings(settings, store, issuer, VENDING, enforce=False)).gateway
    admin, writer = (Engine(gateway, issuer.token(user)) for user in ("admin", "writer"))
    db = admin.create_namespace(new_name())
    secret = admin.create(db, "secret")
    refused(writer.try_rename(f"{db}.secret", f"{db}.t"), 403)
    ok(writer.try_drop(db, "secret"), 204)
    refused(writer.try_register(db, secret["metadata-location"]), 403)
    refused(writer.try_create(db, location=f"s3://{store.bucket}/warehouse/{db}.db/future"), 403)


def test_a_catalog_without_enforcement_does_not_wait_for_ranger(guarded, rest, db, new_address):
    rest.create(db)
    ranger = {"url": f"http://{new_address()}", "service": "cm_hive"}
    bob = guarded(EVERYTHING, enforce=False, ranger=ranger)("bob")
    loaded = bob.try_load(db)
    assert ok(loaded) and [line["outcome"] for line in bob.audited(loaded)] == ["undecided"]
    eventually(lambda: bob.ops("/readyz").status_code == 200)


def test_a_refusal_is_audited_with_the_callers_groups(guarded, rest, db, issuer):
    rest.create(db)
    ann = guarded(allow("group:etl", ["read"], "*"))("ann", "etl", "web")
    assert "groups" not in ann.audited(ann.try_load(db))[0]
    assert ann.audited(ann.try_drop(db))[0]["groups"] == ["etl", "web"]
    unknown = Rest(ann.gateway, token=issuer.token("bob", None))
    assert unknown.audited(unknown.try_load(db))[0]["has_unknown_groups"]


def test_check_warns_of_both_settings_and_of_grants_that_match_nothing(verglas, settings, db):
    grants = [
        allow("group:analysts", ["read"], f"{db}.*"),
        allow("group:anlysts", ["read"], f"{db}.*", "slaes.*"),
        allow("anonymous", ["create"], "*") | {"locations": ["s3://other/team"]},
    ]
    auth = clients(client("ann", groups=["analysts"])) | {"anonymous": True}
    lines = json.loads(
        verglas("check", settings(grants=grants, enforce=False) | {"auth": auth}, "--json").stdout
    )
    warned = partial(filter, lambda line: line["status"] == "warn")
    assert {"anonymous", "enforce"} <= {line["check"] for line in warned(lines)}
    assert sorted(
        (line["subject"][-3:], line["detail"].split(",")[0])
        for line in warned(lines)
        if line["check"] == "grant"
    ) == [
        ("[1]", "group:anlysts matches nobody"),
        ("[1]", "no namespace matches slaes.*"),
        ("[2]", "s3://other/team is outside the catalog's `locations`"),
    ]


def test_enforce_needs_auth(verglas, settings):
    assert "needs `auth`" in verglas("serve", settings(enforce=False)).stderr


@pytest.mark.full
def test_the_status_page_lists_the_callers_that_would_break(
    start_gateway, with_anonymous, issuer, db, tmp_path
):
    nobody = start_gateway(with_anonymous(allow("anonymous", ALL, "*"), enforce=False))
    nobody.create(db)
    Rest(nobody.gateway, token=issuer.token("<b>bob</b>")).load(db)
    with Browser(tmp_path / "browser") as browser:
        browser.open(nobody.gateway.ops_url)
        page = browser.wait_for("Callers that would break")
        browser.screenshot(tmp_path / "rollout.png")
    for text in (
        '"enforce: false"',
        '"auth.anonymous"',
        "anonymous at 127.0.0.1",
        "<b>bob</b>",
        "Would be denied",
    ):
        assert text in page

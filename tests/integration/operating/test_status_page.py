"""The status page."""

import re

import pytest
import requests

from credentials import allow
from env.browser import Browser
from env.thrift_call import pass_through
from rest_client import eventually, ok, set_properties
from thrift_faults import throw

MARKUP = "<img src=x><b>bold</b>"
COUNTS = {"rest": 2, "thrift": 1, "other": 1, "iceberg_views": 0, "hive_table_count": 1}


def status_of(rest):
    return rest.ops("/status.json").json()


def finding(rest, name):
    return eventually(lambda: status_of(rest)["catalogs"][0][name])


@pytest.fixture
def estate(rest, hive, db):
    """A namespace in which two of three Iceberg tables were last written over REST."""
    for name in "tuv":
        rest.create(db, name)
    hive.commit_without_lock(db, "v", by="thrift")
    hive.create(db, "plain")
    return db


def test_views_share_one_census_and_nothing_is_asked_before(start_gateway, settings, proxy, estate):
    rest = start_gateway(settings(proxy.uri))
    assert rest.ops("/").status_code == 200
    assert proxy.calls == []
    (row,) = (row for row in finding(rest, "census")["rows"] if row["namespace"] == estate)
    (plain,) = row.pop("hive_tables")
    assert row == {"namespace": estate} | COUNTS
    assert (
        plain.items()
        >= {"name": "plain", "file_format": "unknown", "can_serve": False, "can_convert": False}.items()
    )
    assert plain["location"].endswith(f"/{estate}.db/plain")
    assert "names no file format" in plain["refusal"]
    for _ in range(50):
        status_of(rest)
    assert proxy.calls.count("get_all_databases") == 1


def test_it_answers_while_the_metastore_hangs_or_is_gone(start_gateway, settings, proxy):
    rest, held = start_gateway(settings(proxy.uri)), []
    proxy.intercept("get_all_databases", held.append, times=None)
    assert "error" not in finding(rest, "metastore")
    eventually(lambda: held)
    assert status_of(rest)["catalogs"][0]["census"] is None
    assert rest.gateway.stop() == 0

    proxy.refuse_connections()
    assert "Cannot reach" in finding(start_gateway(settings(proxy.uri)), "metastore")["error"]


def test_a_namespace_that_cannot_be_read_hides_no_other(start_gateway, settings, proxy, estate):
    def fail_default(call):
        (throw(1, "Access denied") if b"default" in call.request else pass_through)(call)

    proxy.intercept("get_all_tables", fail_default, times=None)
    rows = finding(start_gateway(settings(proxy.uri)), "census")["rows"]
    assert [row["rest"] for row in rows if row["namespace"] == estate] == [2]
    assert [row["namespace"] for row in rows if "error" in row] == ["default"]


def test_the_commit_mode_is_shown_once_a_commit_has_tested_it(start_gateway, settings, flavor, estate):
    rest = start_gateway(settings())
    assert finding(rest, "commit_mode") == "untested"
    rest.commit(estate, set_properties(a="b"))
    assert finding(rest, "commit_mode") == ("lock_and_condition" if flavor.enforces_condition else "lock")


def test_traffic_and_clients(start_gateway, settings, estate):
    rest = start_gateway(settings())
    assert status_of(rest)["traffic"]["median_seconds"] is None
    for number in range(150):
        rest.send("GET", "config", headers={"User-Agent": f"stranger/{number}"})
    java = {
        "User-Agent": "Apache-HttpClient/5.4 (Java/17)",
        "X-Client-Version": "Apache Iceberg 1.12.0 (commit a)",
    }
    for headers in (java, java, {"User-Agent": "iceberg-rs/0.7.0", "X-Client-Version": "0.14.1"}):
        ok(rest.send("GET", f"namespaces/{estate}/tables/t", headers=headers))

    status = status_of(rest)
    clients = {client["name"]: client["requests"] for client in status["clients"]}
    assert (len(clients), clients["Apache Iceberg 1.12.0"], clients["iceberg-rs/0.7.0"]) == (100, 2, 1)
    traffic = status["traffic"]
    assert 0 < traffic["median_seconds"] <= traffic["p99_seconds"]
    assert (traffic["failed_share"], round(traffic["cache_hit_share"], 2)) == (0, 0.67)


def test_only_a_lock_without_heartbeats_is_stuck(start_gateway, settings, hive, db):
    dead = hive.lock(db, "t", user="verglas", agent="verglas-6f1c0b0e-0000-4000-8000-000000000000")
    young = hive.lock(db, "u")
    try:
        rest = start_gateway(settings(read_only=True, metastore={"dead_lock_age": "4s"}))
        stuck = eventually(
            lambda: [lock for lock in finding(rest, "stuck_locks")["rows"] if lock["on"].startswith(f"{db}.")]
        )
        assert [(lock["id"], lock["owner"]) for lock in stuck] == [(dead, "verglas@batch-7")]
        hive.create(db, "t", table_type="VIRTUAL_VIEW")
        (problem,) = ok(rest.ops(f"/table.json?catalog=lake&namespace={db}&table=t"))["problems"]
        assert (problem["kind"], f"lock {dead} of verglas@batch-7" in problem["message"]) == (
            "stuck_lock",
            True,
        )
        assert eventually(lambda: rest.gateway.metric("verglas_hms_stuck_locks", owner="gateway"))
    finally:
        hive.unlock(dead)
        hive.unlock(young)


def test_with_auth_a_name_needs_a_login_that_may_see_it(start_gateway, settings, issuer, hive, estate):
    lock = hive.lock(estate, "t", user="verglas", agent="verglas-6f1c0b0e-0000-4000-8000-000000000000")
    grants = [allow("user:ann", ["read"], f"{estate}.t"), allow("user:bob", ["read"], f"{estate}.u")]
    config = settings(grants=grants, read_only=True, metastore={"dead_lock_age": "4s"})
    try:
        rest = start_gateway(config | {"auth": {"oidc": [issuer.settings()]}})
        assert {"namespace": None, "hive_tables": []} | COUNTS in finding(rest, "census")["rows"]
        eventually(lambda: lock in [row["id"] for row in finding(rest, "stuck_locks")["rows"]])
    finally:
        hive.unlock(lock)

    def names_for(token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        text = requests.get(f"{rest.gateway.ops_url}/status.json", headers=headers, timeout=30).text
        return set(re.findall(rf'"({estate}\b[^"]*)"', text))

    assert names_for(None) == names_for("forged") == names_for(issuer.token("cat")) == set()
    assert names_for(issuer.token("bob")) == {estate}
    assert names_for(issuer.token("ann")) == {estate, f"{estate}.t"}


def test_the_census_or_the_page_can_be_turned_off(start_gateway, settings):
    rest = start_gateway(settings() | {"status_page": {"census_interval": "off"}})
    assert "census" not in status_of(rest)["catalogs"][0]
    rest = start_gateway(settings() | {"status_page": {"enabled": False}})
    paths = ("/", "/status.json", "/namespaces.json?catalog=lake", "/healthz")
    assert [rest.ops(path).status_code for path in paths] == [404, 404, 404, 200]


@pytest.mark.full
def test_a_browser_shows_it_and_takes_names_for_text(start_gateway, settings, estate, tmp_path):
    rest = start_gateway(settings())
    rest.send("GET", "config", headers={"User-Agent": MARKUP})
    finding(rest, "census")
    with Browser(tmp_path) as browser:
        browser.open(rest.gateway.ops_url)
        browser.wait_for("Metastore Up")
        page = browser.evaluate("document.documentElement.outerHTML")
    text = re.sub(r"(<[^>]*>)+", " ", page)
    assert f"{estate} 2 1 1 50%" in text
    assert re.search(rf"{estate}.plain unknown \S+ No No its entry names no file format", text)
    assert '<span class="good">Up</span>' in page
    assert "&lt;img src=x&gt;&lt;b&gt;bold" in page
    assert not re.search(r"<img|<b>|//", page)

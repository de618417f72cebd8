"""Each engine logs in with the settings that docs/jvm-engine-logins.md gives, read from that page."""

import re
import time
from pathlib import Path

import pytest

from credentials import ALL, SECRET, allow, client, clients
from env.flink import Flink
from env.java_catalog import JavaError
from env.old_java import OldJava
from env.spark import Spark
from env.token_endpoint import CLIENT_ID, CLIENT_SECRET, TokenEndpoint
from env.trino import Trino

pytestmark = pytest.mark.full

PAGE = Path(__file__).parents[3] / "docs" / "jvm-engine-logins.md"
# The name of a catalog, and of its table, for each way to log in.
WAYS = {"the gateway's own tokens": "own", "an OIDC provider": "oidc", "a bearer token": "bearer"}
USERS = {"own": "etl", "oidc": CLIENT_ID, "bearer": "ann"}
TOKEN_SECONDS = 20  # Java renews a token in the last tenth of its life.


@pytest.fixture(scope="module")
def provider(issuer):
    with TokenEndpoint(issuer, TOKEN_SECONDS) as server:
        yield server


@pytest.fixture
def url(start_gateway, settings, issuer, db):
    auth = clients(client("etl", groups=["loaders"]), lifetime=f"{TOKEN_SECONDS}s")
    auth["oidc"] = [issuer.settings()]
    grants = [allow("group:loaders", ALL, f"{db}.*")]
    return start_gateway(settings(grants=grants) | {"auth": auth}).gateway.url


@pytest.fixture
def documented(url, provider, issuer):
    """Returns the blocks of settings under a heading, filled in, by the name in WAYS."""

    def blocks_under(heading):
        section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        blocks = {}
        for way, block in re.findall(r"(?s)\nWith ([^\n]*):\n\n```\w+\n(.*?)```", section):
            values = {
                "https://verglas.example.com:8181": url,
                "https://login.example.com/realms/lake/protocol/openid-connect/token": provider.url,
                "<id>:<secret>": f"{CLIENT_ID}:{CLIENT_SECRET}" if WAYS[way] == "oidc" else f"etl:{SECRET}",
                "<token>": issuer.token("ann", ["loaders"]),
            }
            filled = re.sub("|".join(map(re.escape, values)), lambda found, to=values: to[found[0]], block)
            assert all(host == "127.0.0.1" for host in re.findall(r"://([^:/]+)", filled))
            blocks[WAYS[way]] = filled
        return blocks

    return blocks_under


def properties(block, prefix=""):
    lines = block.splitlines()
    assert all(line.startswith(prefix) for line in lines)
    return dict(line.removeprefix(prefix).split("=", 1) for line in lines)


def check_logins(sql, hive, db, create="CREATE TABLE {} (id INT)"):
    """Writes a table through each catalog, before and after the first tokens have expired."""
    for way in USERS:
        sql(create.format(f"{way}.{db}.{way}"))
    time.sleep(TOKEN_SECONDS + 2)
    for way in USERS:
        sql(f"INSERT INTO {way}.{db}.{way} VALUES (1)")
        assert hive.pyiceberg().load_table(f"{db}.{way}").scan().to_arrow().to_pylist() == [{"id": 1}]
    assert {way: hive.entry(db, way).owner for way in USERS} == USERS


def test_spark(documented, url, metastore, hive, db, tmp_path):
    catalogs = {
        way: {"type": "rest", "uri": url, **properties(block, "spark.sql.catalog.lake.")}
        for way, block in documented("Spark").items()
    }
    with Spark(tmp_path / "spark", catalogs, metastore) as spark:
        check_logins(spark.sql, hive, db, "CREATE TABLE {} (id INT) USING iceberg")


def test_trino(documented, url, hive, db, tmp_path):
    rest = {"connector.name": "iceberg", "iceberg.catalog.type": "rest", "iceberg.rest-catalog.uri": url}
    catalogs = {way: rest | properties(block) for way, block in documented("Trino").items()}
    with Trino(tmp_path / "trino", catalogs) as trino:
        check_logins(trino.sql, hive, db)


def test_flink(documented, url, hive, db, tmp_path):
    with Flink(tmp_path / "flink") as flink:
        for way, block in documented("Flink").items():
            rest = f"'type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '{url}'"
            flink.sql(f"CREATE CATALOG {way} WITH ({rest}, {block})")
        check_logins(flink.sql, hive, db)


def test_old_java(documented, url, hive, db, tmp_path):
    blocks = documented("Iceberg Java 1.2")
    assert list(blocks) == ["own", "bearer"]
    with OldJava(tmp_path / "java") as java:
        for way, block in blocks.items():
            java.open(way, {"type": "rest", "uri": url, **properties(block)})
            java.call("create", way, f"{db}.{way}", {})
        time.sleep(TOKEN_SECONDS + 2)
        for way in blocks:
            java.call("append", way, f"{db}.{way}", "late")
            assert java.call("files", way, f"{db}.{way}") == ["late"]
            assert hive.entry(db, way).owner == USERS[way]

        # It ignores the provider's address, and the gateway does not know the provider's client.
        of_provider = properties(documented("Spark")["oidc"], "spark.sql.catalog.lake.")
        with pytest.raises(JavaError, match="invalid_client"):
            java.open("oidc", {"type": "rest", "uri": url, **of_provider})

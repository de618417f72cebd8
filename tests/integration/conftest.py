import itertools
import subprocess
from contextlib import ExitStack, suppress
from functools import partial

import pytest
import requests
import yaml
from thrift.Thrift import TException

from env.gateway import Gateway, gateway_binary
from env.issuer import Issuer
from env.matrix import MATRIX
from env.object_store import ObjectStore
from env.reserved_port import reserve_port
from env.server_process import isolated_environment
from env.thrift_proxy import ThriftProxy
from flaky_store import FlakyStore
from strict_store import StrictStore
from usual_settings import settings_for

pytest.register_assert_rewrite("rest_client", "hive_side", "openapi", "wire")

from hive_side import HiveSide  # noqa: E402
from openapi import OpenApi  # noqa: E402
from plain_tables import Files, PlainTable  # noqa: E402
from public_files import OPENAPI_FILE  # noqa: E402
from rest_client import Rest  # noqa: E402
from wire import Wire  # noqa: E402

_DEFAULT_FLAVOR = "2.3.10/derby"
_numbers = itertools.count()
_openapi = OpenApi(OPENAPI_FILE) if OPENAPI_FILE.exists() else None


def pytest_addoption(parser):
    parser.addoption("--metastore", choices=MATRIX, default=_DEFAULT_FLAVOR, help="the metastore to run on")


def pytest_collection_modifyitems(config, items):
    """Tests that bring their own metastore, or need none, would only run the same again."""
    if config.getoption("metastore") != _DEFAULT_FLAVOR:
        config.hook.pytest_deselected(items=[item for item in items if "flavor" not in item.fixturenames])
        items[:] = [item for item in items if "flavor" in item.fixturenames]


def pytest_report_header(config):
    return f"metastore: {config.getoption('metastore')}"


def pytest_sessionfinish(session):
    if _openapi and hasattr(session.config, "workeroutput"):
        session.config.workeroutput["checked"] = _openapi.checked


def pytest_testnodedown(node):
    if _openapi:
        _openapi.checked += getattr(node, "workeroutput", {}).get("checked", 0)


def pytest_terminal_summary(terminalreporter):
    checked = _openapi.checked if _openapi else "none, because it is absent"
    terminalreporter.write_line(f"Replies checked against the OpenAPI file: {checked}")


@pytest.fixture(scope="session", autouse=True)
def check_reply():
    """Sees every reply to `requests`, and so to PyIceberg. Other clients go through `checking_relay`."""
    check = _openapi.check if _openapi else lambda *_: None
    send = requests.Session.send

    def send_and_check(session, request, **options):
        response = send(session, request, **options)
        is_for_trino = request.path_url.startswith("/v1/statement")
        if request.path_url.startswith("/v1/") and not is_for_trino:
            check(request.method, request.url, response.status_code, response.content)
        return response

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(requests.Session, "send", send_and_check)
        yield check


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with ObjectStore(tmp_path_factory.mktemp("store")) as server:
        yield server


@pytest.fixture(scope="session")
def flavor(pytestconfig):
    """The kind of metastore that `--metastore` chose."""
    return MATRIX[pytestconfig.getoption("metastore")]


@pytest.fixture
def enforced_condition(flavor):
    """Skips a test of a guarantee that only the conditional swap gives."""
    if not flavor.enforces_condition:
        pytest.skip(f"On {flavor} the condition is {flavor.condition}")


@pytest.fixture(scope="session")
def metastore(tmp_path_factory, flavor, store):
    with flavor.start(tmp_path_factory.mktemp("metastore"), s3=store) as server:
        yield server


@pytest.fixture(scope="session")
def settings(metastore, store):
    return settings_for(metastore, store)


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, settings):
    with Gateway(tmp_path_factory.mktemp("gateway"), config=settings()) as server:
        yield server


@pytest.fixture(scope="session")
def replica(tmp_path_factory, settings):
    """A second gateway, whose cache has not seen what the first has written."""
    with Gateway(tmp_path_factory.mktemp("replica"), config=settings()) as server:
        yield Rest(server)


@pytest.fixture
def keeping(settings, hive):
    """Makes a configuration with `drops.keep_for`. What the test leaves dropped is removed afterwards."""
    yield lambda *uri, keep_for="7d", **more: settings(*uri, drops={"keep_for": keep_for}, **more)
    with suppress(TException):
        hive.call("drop_database", "verglas_dropped", False, True)


@pytest.fixture
def start_gateway(tmp_path):
    """Starts gateways of a test's own, and returns a client for each."""
    with ExitStack() as running:

        def start(config=None, **options):
            folder = tmp_path / f"gateway-{next(_numbers)}"
            return Rest(running.enter_context(Gateway(folder, config=config, **options)))

        yield start


@pytest.fixture
def new_address():
    """Addresses that stay ours while their server is down."""
    with ExitStack() as reserved:
        yield lambda: f"127.0.0.1:{reserved.enter_context(reserve_port()).getsockname()[1]}"


@pytest.fixture
def verglas(tmp_path):
    """Runs a command on a configuration."""

    def run(command, config, *arguments, stdout=subprocess.PIPE):
        file = tmp_path / "verglas.yaml"
        file.write_text(yaml.safe_dump(config, sort_keys=False))
        line = [gateway_binary(), command, "--config", file, *arguments]
        return subprocess.run(
            line,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=120,
            check=False,
            env=isolated_environment(),
        )

    return run


@pytest.fixture(scope="session")
def files(store):
    return Files(store)


@pytest.fixture
def plain_table(hive, files):
    return partial(PlainTable, hive, files)


@pytest.fixture
def connect(start_gateway, check_reply):  # So that connections are closed before their gateway stops.
    wires = []

    def connect_to(rest):
        wires.append(wire := Wire(rest, check_reply))
        return wire

    yield connect_to
    for wire in wires:
        wire.close()


@pytest.fixture
def rest(gateway):
    yield Rest(gateway)
    gateway.check_alive()


@pytest.fixture
def hive(metastore):
    return HiveSide(metastore)


@pytest.fixture
def over_rest(rest, store):
    return rest.pyiceberg(**store.pyiceberg_properties)


@pytest.fixture
def over_thrift(hive, store):
    return hive.pyiceberg(**store.pyiceberg_properties)


@pytest.fixture(scope="session")
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture
def proxy(metastore):
    with ThriftProxy(metastore.port) as server:
        yield server


@pytest.fixture
def new_name(request):
    """Makes names for namespaces. They are dropped afterwards, because a purge reads every entry there is."""
    names = []
    yield lambda: names.append(f"n{next(_numbers)}") or names[-1]
    if metastore := request.node.funcargs.get("metastore"):
        for name in names:
            with suppress(TException):
                HiveSide(metastore).call("drop_database", name, False, True)


@pytest.fixture
def db(rest, new_name):
    """A new namespace on local files."""
    return rest.create_namespace(new_name())


@pytest.fixture(params=["file", "s3"])
def any_db(request, rest, store, new_name):
    """A new namespace on each kind of storage."""
    name = new_name()
    if request.param == "file":
        return rest.create_namespace(name)
    return rest.create_namespace(name, location=f"{request.param}://{store.bucket}/warehouse/{name}.db")


@pytest.fixture
def s3_db(rest, store, new_name):
    name = new_name()
    return rest.create_namespace(name, location=f"s3://{store.bucket}/warehouse/{name}.db")


@pytest.fixture
def flaky_store(store):
    with FlakyStore(store) as server:
        yield server


@pytest.fixture
def strict_store(store):
    with StrictStore(store) as server:
        yield server

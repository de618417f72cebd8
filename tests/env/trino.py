"""A Trino server of one node, with only the connectors that its catalogs name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import requests

from env.conda import conda_prefix
from env.reserved_port import reserve_port
from env.server_process import ServerProcess
from env.sql_engine import Catalogs, Rows, SqlError

_SETTINGS = {
    "node.environment": "test",
    "node.bind-ip": "127.0.0.1",
    "node.internal-address": "127.0.0.1",
    "http-server.log.enabled": "false",
    "web-ui.enabled": "false",
    "tracing.enabled": "false",
    "task.concurrency": "1",
}
_JVM_OPTIONS = (
    "-Xmx2g",
    "-XX:+UseG1GC",  # Trino asks for it.
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:-UsePerfData",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dfile.encoding=UTF-8",
)


class Trino:
    """Keeps its settings and its log in `directory`."""

    def __init__(self, directory: Path, catalogs: Catalogs) -> None:
        self._directory = directory.absolute()
        self._catalogs = catalogs

    def sql(self, statement: str) -> Rows:
        """Runs a statement to its end, by Trino's client protocol."""
        rows: Rows = []
        headers = {"X-Trino-User": "test"}
        response = requests.post(
            f"{self._url}/v1/statement", statement.encode(), headers=headers, timeout=120
        )
        while True:
            response.raise_for_status()
            page = response.json()
            if "error" in page:
                raise SqlError(_with_causes(page["error"]["failureInfo"]))
            rows += map(tuple, page.get("data", []))
            if "nextUri" not in page:
                return rows
            response = requests.get(page["nextUri"], headers=headers, timeout=120)

    def __enter__(self) -> Self:
        prefix = conda_prefix("trino", Path(__file__).with_name("trino.txt"))
        home = prefix / "opt" / "trino-server"
        main = ["-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        with reserve_port() as reservation:  # Trino must be told its own address.
            port = reservation.getsockname()[1]
            self._url = f"http://127.0.0.1:{port}"
            self._configure(home, port)
            self._server = ServerProcess(
                "trino", [prefix / "bin" / "java", *_JVM_OPTIONS, *main], self._directory
            )
            self._server.wait_for_line("SERVER STARTED")
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def _configure(self, home: Path, port: int) -> None:
        etc = self._directory / "etc"
        address = {"http-server.http.port": str(port), "discovery.uri": self._url}
        _write_properties(etc / "config.properties", _SETTINGS | address)
        for name, properties in self._catalogs.items():
            _write_properties(etc / "catalog" / f"{name}.properties", properties)
        # Loading every plugin would take most of the start.
        plugins = self._directory / "plugin"
        plugins.mkdir()
        for connector in {properties["connector.name"] for properties in self._catalogs.values()}:
            (plugins / connector).symlink_to(home / "plugin" / connector)


def _write_properties(file: Path, properties: Mapping[str, str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def _with_causes(failure: Mapping[str, Any]) -> str:
    described = f"{failure['type']}: {failure.get('message')}"
    return f"{described}\nCaused by {_with_causes(failure['cause'])}" if "cause" in failure else described

"""Work that asks for more memory than there is, on a gateway that the kernel would kill at 1 GiB."""

import json
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from bench.cgroup import capped_binary
from bench.estate import Estate, megabytes
from bench.large_tables import LargeTables
from bench.report import Row
from bench.tables import NAMESPACE, path_of
from env.gateway import Gateway
from env.issuer import Issuer

_CAP = 1 << 30
_SECONDS_TO_SETTLE = 3

Work = Callable[[Gateway], Sequence[int]]


def memory(estate: Estate) -> Iterator[Row]:
    small = estate.new_table()
    tables = LargeTables(estate.metastore, NAMESPACE)
    medium, large = tables.with_history(64, 7), tables.with_history(8, 51)
    (wide,) = tables.with_schemas(columns=10_000, schemas=135)
    (expanding,) = tables.with_expanding_manifest(entries=30_000_000)
    with capped_binary(estate.directory, _CAP) as binary, Issuer() as issuer:
        plain = partial(estate.gateway, binary=binary)
        guarded = partial(plain, {"auth": {"oidc": [issuer.settings()]}})
        stranger = {"Authorization": f"Bearer {issuer.token('stranger', [])}"}
        cases: list[tuple[str, Callable[[], Gateway], Work, set[int]]] = [
            ("64 cold loads of 7 MB at once", plain, partial(_at_once, _load, medium), {200}),
            ("8 cold loads of 51 MB at once", plain, partial(_at_once, _load, large), {200}),
            ("8 commits to those at once", plain, partial(_at_once, _commit, large), {200}),
            ("64 commits to tables of 7 MB at once", plain, partial(_at_once, _commit, medium), {200}),
            (
                "40 schemas of 0.7 MB added to those",
                plain,
                partial(_at_once, _add_schema, medium[:40]),
                {200},
            ),
            ("Loads and commits of 100 MB of schemas", plain, partial(_in_turn, wide), {200}),
            ("18 commits of 51 MB, each with a slow reader", plain, partial(_slow_readers, large[0]), {200}),
            ("5 gzip files of 300 MB", plain, partial(_at_once, _load, tables.gzipped(5, 300)), {400}),
            ("5 gzip files of 250 MB", plain, partial(_at_once, _load, tables.gzipped(5, 250)), {200}),
            ("4 plans on a manifest that expands", plain, partial(_at_once, _plan, [expanding] * 4), {503}),
            ("1,000 connections with 64 KB of headers", guarded, _short_headers, {431, 503}),
            ("8 bodies of 16 MiB with no grant", guarded, partial(_bodies, small, stranger), {403}),
            ("8 creates of 16 MiB of columns", plain, _wide_creates, {200}),
        ]
        for name, start, work, statuses in cases:
            with start() as gateway:
                yield _peak(name, gateway, work, statuses)
        with plain() as gateway:
            yield _small_table_beside(gateway, small, large)
        with plain(cache={"enabled": False}) as gateway:
            yield from _one_wide_table(gateway, wide, tables.sizes[wide])


def _peak(name: str, gateway: Gateway, work: Work, expected: set[int]) -> Row:
    start = time.perf_counter()
    statuses = Counter(work(gateway))
    seconds = time.perf_counter() - start
    gateway.check_alive()
    if not set(statuses) <= expected:
        raise RuntimeError(f"{name} got the statuses {dict(statuses)}")
    peak, budget = megabytes(gateway), gateway.metric("verglas_memory_limit_bytes") / 1e6
    answers = " and ".join(map(str, sorted(statuses)))
    return Row(
        name, f"{peak:.0f} MB; {answers} in {seconds:.1f} s", peak / budget, " of the budget", at_most=1.1
    )


def _small_table_beside(gateway: Gateway, small: str, large: list[str]) -> Row:
    def milliseconds() -> float:
        start = time.perf_counter()
        if _load(gateway, small) != 200:
            raise RuntimeError("A small table did not load")
        return (time.perf_counter() - start) * 1000

    alone = median([milliseconds() for _ in range(2000)][1000:])
    beside = []
    with ThreadPoolExecutor() as pool:
        commits = pool.submit(_at_once, _commit, large, gateway)
        while not commits.done():
            beside.append(milliseconds())
    figures = f"{median(beside):.1f} ms, at worst {max(beside):.0f}; {alone:.1f} ms alone"
    return Row("A small load beside 8 commits of 51 MB", figures, median(beside) / alone, "x", at_most=5)


def _one_wide_table(gateway: Gateway, table: str, size: int) -> Iterator[Row]:
    idle = megabytes(gateway, "VmRSS")
    if _load(gateway, table) != 200:
        raise RuntimeError("The wide table did not load")
    taken = megabytes(gateway) - idle
    figures = f"{taken:.0f} MB for a file of {size / 1e6:.0f} MB"
    yield Row("A load of 10,000 columns in 135 schemas", figures, taken * 1e6 / size, "x the file", at_most=3)
    _in_turn(table, gateway)
    time.sleep(_SECONDS_TO_SETTLE)
    after = megabytes(gateway, "VmRSS")
    figures = f"{after:.0f} MB; {idle:.0f} at the start"
    yield Row("Idle after commits to it, with no cache", figures, after / idle, "x", at_most=2)


def _send(
    gateway: Gateway, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
) -> int:
    with closing(HTTPConnection(urlsplit(gateway.url).netloc, timeout=120)) as connection:
        connection.request("POST" if body else "GET", path, body, headers or {})
        response = connection.getresponse()
        while response.read(1 << 20):
            pass
        return response.status


def _load(gateway: Gateway, table: str) -> int:
    return _send(gateway, path_of(table))


def _commit(gateway: Gateway, table: str) -> int:
    update = {"action": "set-properties", "updates": {"at": str(time.time())}}
    return _send(gateway, path_of(table), json.dumps({"updates": [update]}).encode())


def _add_schema(gateway: Gateway, table: str) -> int:
    update = {"action": "add-schema", "schema": _schema_of(10_000)}
    return _send(gateway, path_of(table), json.dumps({"updates": [update]}).encode())


def _schema_of(columns: int) -> dict[str, Any]:
    fields = [{"id": n, "name": f"column_{n}", "required": False, "type": "long"} for n in range(1, columns)]
    return {"type": "struct", "fields": fields}


def _plan(gateway: Gateway, table: str) -> int:
    return _send(gateway, f"{path_of(table)}/plan", b"{}")


def _at_once(request: Callable[[Gateway, Any], int], subjects: Sequence[Any], gateway: Gateway) -> list[int]:
    with ThreadPoolExecutor(len(subjects)) as pool:
        return list(pool.map(partial(request, gateway), subjects))


def _in_turn(table: str, gateway: Gateway) -> list[int]:
    return [request(gateway, table) for _ in range(5) for request in (_load, _commit)]


def _connect(gateway: Gateway) -> socket.socket:
    address = urlsplit(gateway.url)
    return socket.create_connection((address.hostname, address.port), timeout=60)


def _status_on(connection: socket.socket) -> int:
    return int(connection.recv(12)[9:])


def _slow_readers(table: str, gateway: Gateway) -> list[int]:
    statuses = []
    with ExitStack() as readers:
        for _ in range(18):
            statuses.append(_commit(gateway, table))
            reader = readers.enter_context(_connect(gateway))
            reader.sendall(f"GET {path_of(table)} HTTP/1.1\r\n\r\n".encode())
            statuses.append(_status_on(reader))
    return statuses


def _short_headers(gateway: Gateway) -> list[int]:
    with ExitStack() as stack:
        connections = [stack.enter_context(_connect(gateway)) for _ in range(1000)]
        for part in (b"POST /v1/namespaces HTTP/1.1\r\nContent-Length: 9\r\n" + b"a:b\r\n" * 13_000, b"\r\n"):
            for connection in connections:
                with suppress(ConnectionError):  # It has been refused already.
                    connection.sendall(part)
        return [_status_on(connection) for connection in connections]


def _bodies(table: str, headers: dict[str, str], gateway: Gateway) -> list[int]:
    body = b'{"updates":[' + b"0," * ((8 << 20) - 10) + b"0]}"
    return _at_once(partial(_send, body=body, headers=headers), [path_of(table)] * 8, gateway)


def _wide_creates(gateway: Gateway) -> list[int]:
    request = {"name": "staged", "stage-create": True, "schema": _schema_of(215_000)}
    body = json.dumps(request).encode()
    return _at_once(partial(_send, body=body), [f"/v1/namespaces/{NAMESPACE}/tables"] * 8, gateway)

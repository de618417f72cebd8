"""Brings the replies that other programs get from the gateway before the OpenAPI check."""

import copy
import gzip
import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.authorizations.add(self.headers.get("Authorization"))
        with closing(http.client.HTTPConnection(self.server.gateway_address)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            content = response.read()
        try:
            plain = gzip.decompress(content) if response.getheader("Content-Encoding") else content
            self.server.check(self.command, self.path, response.status, plain)
        except AssertionError as problem:
            self.server.problems.append(problem)
        self.send_response_only(response.status)
        for header in response.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_DELETE = relay


@contextmanager
def serve_relay(gateway, check=lambda *_: None, handler=Relay):
    """Yields a running relay's server, and fails at the end if `check` has refused a reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.gateway_address, server.check, server.problems = gateway.url.removeprefix("http://"), check, []
        server.authorizations = set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
    assert server.problems == []


@contextmanager
def behind_checking_relay(gateway, check):
    """Yields `gateway` with the `url` of a relay that checks each reply."""
    with serve_relay(gateway, check) as server:
        relayed = copy.copy(gateway)
        relayed.url = f"http://127.0.0.1:{server.server_port}"
        relayed.authorizations = server.authorizations
        yield relayed

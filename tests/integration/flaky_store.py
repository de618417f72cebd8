"""A relay that stands before the real object store and makes its answers go wrong."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.store.port)
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        status, content = response.status, response.read()
        upstream.close()
        if faults := self.server.faults.get(self.command):
            status = faults.pop(0)
            content = b"" if status == 204 else b"<Error><Code>SlowDown</Code></Error>"
        if status:
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_PUT = relay

    def do_DELETE(self):
        with self.server.deletes:
            self.relay()


class FlakyStore(ThreadingHTTPServer):
    """Answers each method with its `faults` (a status, or None to hang up) until they run out.

    Deletes wait while a test holds the lock `deletes`.
    """

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), Relay)
        self.store = store
        self.faults = {}
        self.deletes = threading.Lock()
        self.settings = {
            "endpoint": f"http://127.0.0.1:{self.server_port}",
            "access_key_id": store.access_key,
            "secret_access_key": store.secret_key,
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

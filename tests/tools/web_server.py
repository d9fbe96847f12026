"""A web server on loopback that answers from a table."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests = {}, []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def page(self, path, body=b"", kind="text/html", status=200, **headers):
        """Serve `body`, and return its URL. A body that is an iterator is streamed with no stated length."""
        body = body.encode() if isinstance(body, str) else body
        headers |= {"content_type": kind} if kind else {}
        if isinstance(body, bytes):
            headers.setdefault("content_length", len(body))
        self.pages[path] = status, headers, [body] if isinstance(body, bytes) else body
        return self.url + path

    def redirect(self, path, target):
        return self.page(path, status=302, location=target)

    def trickle(self, first=b"", then=b" "):
        yield first
        while not self.closing.wait(0.02):
            yield then


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(Request(self.path, {key.lower(): it for key, it in self.headers.items()}, body))
        status, headers, parts = self.server.pages[self.path.partition("?")[0]]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        with suppress(ConnectionError):
            self.end_headers()
            for part in parts:
                self.wfile.write(part)

    do_POST = do_GET

    def log_message(self, *_):
        """Keep test output clean."""

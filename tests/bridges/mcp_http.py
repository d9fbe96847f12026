"""The same server over streamable HTTP on loopback, with an authorization server if it is `protected`."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.bridges.mcp_server import Server


class RemoteServer(ThreadingHTTPServer):
    def __init__(self, protected=False, registers=True, **spec):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.authority = self.issuer = self.origin  # where it sends clients to sign in, and what it calls itself
        self.spec, self.protected, self.registers = spec, protected, registers
        self.session, self.token, self.status = "first", "token-0", 200
        self.calls, self.authorizations, self.grants = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=None, **headers):
        data = json.dumps(body).encode() if body is not None else b""
        self.send_response(status)
        for name, value in {"content_type": "application/json", "content_length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_DELETE(self):
        self.reply(200)

    def do_GET(self):
        origin, url = self.server.origin, urlsplit(self.path)
        if url.path == "/.well-known/oauth-protected-resource/mcp":
            self.reply(200, {"resource": self.server.url, "authorization_servers": [self.server.authority]})
        elif url.path == "/.well-known/oauth-authorization-server":
            names = ["authorization", "token", *["registration"] * self.server.registers]
            endpoints = {f"{name}_endpoint": f"{origin}/{name}" for name in names}
            self.reply(200, {"issuer": self.server.issuer, "code_challenge_methods_supported": ["S256"], **endpoints})
        elif url.path == "/authorization":
            self.server.authorizations.append(query := dict(parse_qsl(url.query)))
            self.reply(302, location=f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}")
        else:
            self.reply(405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/registration":
            self.reply(201, json.loads(body) | {"client_id": "registered"})
        elif self.path == "/token":
            self.grant(dict(parse_qsl(body)))
        elif self.server.protected and self.headers["authorization"] != f"Bearer {self.server.token}":
            self.reply(401, www_authenticate="Bearer")
        elif self.server.status != 200:
            self.reply(self.server.status)
        elif self.headers["mcp-session-id"] not in (None, self.server.session):
            self.reply(404)
        else:
            self.answer(json.loads(body))

    def grant(self, form):
        if "code" in form:
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            assert proof.decode() == self.server.authorizations[-1]["code_challenge"]
        self.server.grants.append(form | {"authorization": self.headers["authorization"]})
        self.server.token = f"token-{len(self.server.grants)}"
        self.reply(200, {"access_token": self.server.token, "token_type": "Bearer", "refresh_token": "refresh"})

    def answer(self, message):
        if message.get("method") == "tools/call":
            self.server.calls.append(self.headers)
        answer = Server(self.server.spec, send=None).handle(message)
        self.reply(200 if answer else 202, answer, mcp_session_id=self.server.session)

"""A Chat Completions server on loopback that answers from a script."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from dropstone import Json


class Call:
    """A tool call for the model to make: `Call("read", filePath="a.txt")`."""

    def __init__(self, tool: str, /, **args: Any) -> None:
        self.tool, self.args = tool, args


@dataclass
class Raw:
    """An HTTP response sent as given. A list of parts is streamed, `pause` seconds apart."""

    body: str | bytes | list[str]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    pause: float = 0


Answer = str | Call | list[Call] | Raw
Step = Answer | Callable[[Json], Answer]


def chat_stream(deltas: Iterable[Json], finish: str | None = "stop", prompt_tokens: int = 0) -> list[str]:
    """The server-sent events of a reply. With `finish=None` it is cut short."""
    chunks: list[Json] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    if finish:
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        chunks.append({"choices": [], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5}})
    return [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks] + ["data: [DONE]\n\n"] * bool(finish)


class ScriptedModel:
    """Gives the steps of `script` in turn, then says "Done.". A step may be a function of the request.

    A request that offers no tools, such as for a summary, gets `aside` and is kept in `asides`.
    """

    def __init__(self) -> None:
        self.script: list[Step] = []
        self.aside: Step = "A summary."
        self.requests: list[Json] = []
        self.asides: list[Json] = []
        self.headers: list[dict[str, str]] = []
        self.pages: dict[str, Json] = {"/v1/models": {"data": [{"id": "m"}]}}  # what GET answers, by path
        self._lock = threading.Lock()
        self._served = 0
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def play(self, *steps: Step) -> None:
        """Replace the script and forget earlier requests."""
        self.script, self.requests, self.asides, self.headers = list(steps), [], [], []

    def respond(self, body: bytes, headers: dict[str, str]) -> Raw:
        request = json.loads(body)
        with self._lock:
            self._served += 1
            serial = self._served
            self.headers.append(headers)
            (self.requests if request.get("tools") else self.asides).append(request)
            step = (self.script.pop(0) if self.script else "Done.") if request.get("tools") else self.aside
        answer = step(request) if callable(step) else step
        if isinstance(answer, Raw):
            return answer
        finish = "stop" if isinstance(answer, str) else "tool_calls"
        return Raw(chat_stream(_deltas(answer, serial), finish, len(body) // 4))


def _deltas(answer: str | Call | list[Call], serial: int) -> Iterator[Json]:
    if isinstance(answer, str):
        yield from ({"content": answer[start : start + 20]} for start in range(0, len(answer), 20))
        return
    for index, call in enumerate([answer] if isinstance(answer, Call) else answer):
        function = {"name": call.tool, "arguments": json.dumps(call.args)}
        yield {"tool_calls": [{"index": index, "id": f"c{serial}-{index}", "type": "function", "function": function}]}


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # An interrupted agent hangs up.
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """Keep test output clean."""

    def do_GET(self) -> None:
        page = self.server.model.pages.get(self.path.partition("?")[0])
        self._send(Raw(json.dumps(page or {}), 200 if page else 404, {"content-type": "application/json"}))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()} | {":path": self.path}
        self._send(self.server.model.respond(body, headers))

    def _send(self, raw: Raw) -> None:
        pieces = raw.body if isinstance(raw.body, list) else [raw.body]
        parts = [part if isinstance(part, bytes) else part.encode() for part in pieces]
        kind = "text/event-stream" if raw.status == 200 else "application/json"
        self.send_response(raw.status)
        for name, value in ({"content-type": kind, "content-length": str(sum(map(len, parts)))} | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for part in parts if raw.pause else [b"".join(parts)]:
            self.wfile.write(part)
            time.sleep(raw.pause)

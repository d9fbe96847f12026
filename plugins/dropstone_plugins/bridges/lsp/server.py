"""One running language server: the handshake, its requests to us, and keeping it up to date."""

import os
from functools import partial, reduce
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread

from dropstone import Json, Session, describe
from dropstone_plugins.bridges.lsp.connection import Connection
from dropstone_plugins.bridges.lsp.disk import GROUNDWORK, Disk
from dropstone_plugins.bridges.lsp.documents import Documents
from dropstone_plugins.bridges.lsp.progress import LOADING, Progress
from dropstone_plugins.bridges.lsp.settings import LanguageServer
from dropstone_plugins.bridges.lsp.text import read_source
from dropstone_plugins.common.processes import prepare_process

CHANGE_LIMIT = 50  # With more changed files than this, as after a checkout, a fresh server is the surer way.

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "window": {"workDoneProgress": True},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "symbol": {"symbolKind": {"valueSet": list(range(1, 27))}},
    },
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "definition": {"linkSupport": True},
        "implementation": {"linkSupport": True},
        "references": {},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, "symbolKind": {"valueSet": list(range(1, 27))}},
        "callHierarchy": {},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {"dynamicRegistration": True},
    },
    "experimental": {"serverStatusNotification": True},
}
ACKNOWLEDGED = (
    "client/unregisterCapability",
    "window/showMessageRequest",
    "window/workDoneProgress/create",
    "workspace/diagnostic/refresh",
)
# While a project loads, typescript-language-server would answer from a helper that sees one file only.
WHOLE_PROJECT = {"useSyntaxServer": "never"}


class Server:
    """Starts at once, and ends with the root session."""

    def __init__(self, session: Session, name: str, settings: LanguageServer) -> None:
        self.settings, self.root = settings, session.app.root
        self.connection = Connection(f"The {name} language server ({settings['command'][0]})", self._handle)
        self.documents = Documents(self.connection)
        self.capabilities: Json = {}
        self.progress = Progress(self.connection)
        self._disk = Disk(self.root, settings["extensions"]) if self.root else None
        self._greeted = False
        session.root.tasks.start_soon(self._run, session.root)
        session.root.tasks.start_soon(self._initialize)

    def supports(self, feature: str) -> bool:
        return self.capabilities.get(f"{feature}Provider") not in (None, False)

    async def catch_up(self) -> bool:
        """Tell the server what has changed on disk. False if so much has that it must be replaced."""
        await self.connection.until(lambda: self._greeted)
        changes = {Path(name): kind for name, kind in (await self._changes()).items()}
        if len(changes) > CHANGE_LIMIT or any(path.name in GROUNDWORK for path in changes):
            return False
        events = [{"uri": path.as_uri(), "type": kind} for path, kind in changes.items()]
        if events:
            self.connection.notify("workspace/didChangeWatchedFiles", {"changes": events})
        # Servers act on such events when they please, but on an open document before their next answer.
        for path in dict.fromkeys([*self.documents.open, *changes]):
            self.documents.sync(path, read_source(path))
        self.documents.outdate(changes)
        return True

    async def _changes(self) -> dict[str, int]:
        return await anyio.to_thread.run_sync(self._disk.changes) if self._disk else {}

    async def _run(self, session: Session) -> None:
        prepare = partial(prepare_process, session, self.settings["command"], self.root, self.settings.get("env"))
        try:
            await self.connection.run(prepare)
        finally:
            if self._disk:
                self._disk.close()

    async def _initialize(self) -> None:
        try:
            await self._changes()  # The server is about to read the disk as it is.
            reply = await self.connection.request("initialize", self._greeting())
            self.capabilities |= reply["capabilities"]
            identity = f"{reply.get('serverInfo')} {self.settings['command']}"
            self.progress.mark(LOADING, busy=bool(self.root) and ("pyright" in identity or "rust-analyzer" in identity))
        except Exception as error:
            cause = describe(error).removeprefix(f"{self.connection.label} failed: ")
            self.connection.close(f"could not start: {cause}")
            return
        self.connection.notify("initialized", {})
        if options := self.settings.get("initialization"):
            self.connection.notify("workspace/didChangeConfiguration", {"settings": options})
        self._greeted = True
        self.connection.wake()

    def _greeting(self) -> Json:
        options = self.settings.get("initialization", {})
        if any("typescript-language-server" in word for word in self.settings["command"]):
            options = options | {"tsserver": WHOLE_PROJECT | options.get("tsserver", {})}
        return {
            "processId": os.getpid(),
            "clientInfo": {"name": "Dropstone"},
            "rootUri": self.root and self.root.as_uri(),
            "workspaceFolders": self._folders(),
            "initializationOptions": options,
            "capabilities": CAPABILITIES,
        }

    def _folders(self) -> list[Json] | None:
        return [{"uri": self.root.as_uri(), "name": self.root.name}] if self.root else None

    def _handle(self, method: str, params: Any) -> Any:
        match method:
            case "textDocument/publishDiagnostics":
                self.documents.publish(params)
            case "workspace/configuration":
                return [self._section(item.get("section")) for item in params["items"]]
            case "workspace/workspaceFolders":
                return self._folders()
            case "client/registerCapability":
                for registration in params["registrations"]:
                    self._register(registration["method"], registration.get("registerOptions") or {})
            case "$/progress" | "experimental/serverStatus" | "window/logMessage":
                self.progress.hear(method, params)
            case _ if method not in ACKNOWLEDGED:
                raise NotImplementedError
        return None

    def _section(self, name: str | None) -> Any:
        keys = name.split(".") if name else []
        start: Any = self.settings.get("initialization")
        return reduce(lambda value, key: value.get(key) if isinstance(value, dict) else None, keys, start)

    def _register(self, method: str, options: Json) -> None:
        if method == "textDocument/diagnostic":
            self.capabilities["diagnosticProvider"] = options

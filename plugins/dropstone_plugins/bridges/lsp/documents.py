"""The documents that a server holds open. For these it reads what we send, and never the disk."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from dropstone import Json
from dropstone_plugins.bridges.lsp.connection import Connection
from dropstone_plugins.bridges.lsp.text import path_of

OPEN_LIMIT = 100

# Where the protocol's name for a language is not the extension itself.
_EXTENSIONS = {
    "python": "py pyi",
    "typescript": "ts mts cts",
    "typescriptreact": "tsx",
    "javascript": "js mjs cjs",
    "javascriptreact": "jsx",
    "rust": "rs",
    "c": "h",
    "cpp": "cc cxx hh hpp hxx",
    "csharp": "cs",
    "elixir": "ex exs",
    "haskell": "hs",
    "kotlin": "kt kts",
    "markdown": "md",
    "ocaml": "ml mli",
    "ruby": "rb",
    "shellscript": "sh bash zsh",
    "terraform": "tf",
    "yaml": "yml",
}
_LANGUAGES = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}


@dataclass
class Document:
    """`published` holds the diagnostics that the server has pushed for this text, once it has."""

    uri: str
    text: str
    version: int
    published: list[Json] | None = None


class Documents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._versions = count(1)
        self.open: dict[Path, Document] = {}  # the least recently used first
        self._outdated: set[Path] = set()

    def put(self, path: Path, text: str) -> Document:
        """Open a document or bring it up to date, to ask about it."""
        if path in self._outdated:
            self.sync(path, None)
        self.sync(path, text)
        document = self.open[path] = self.open.pop(path)
        return document

    def sync(self, path: Path, text: str | None) -> None:
        """Send a document's text if it is news. One that has no text is closed."""
        known = self.open.get(path)
        if text is None and known:
            del self.open[path]
            self._outdated.discard(path)
            self._connection.notify("textDocument/didClose", {"textDocument": {"uri": known.uri}})
        elif text is not None and not (known and known.text == text):
            self.open[path] = Document(path.as_uri(), text, next(self._versions))
            self._send(self.open[path], path, is_open=known is not None)
            if len(self.open) > OPEN_LIMIT:
                self.sync(next(iter(self.open)), None)

    def outdate(self, changed: Collection[Path]) -> None:
        """Have documents reopened at their next use if another file changed: clangd would keep its old headers."""
        self._outdated |= {path for path in self.open if any(it != path for it in changed)}

    def publish(self, params: Json) -> None:
        path = path_of(params["uri"])
        document = self.open.get(path) if path else None
        if document and params.get("version") in (None, document.version):
            document.published = params["diagnostics"]

    def _send(self, document: Document, path: Path, is_open: bool) -> None:
        identity = {"uri": document.uri, "version": document.version}
        if is_open:
            change = {"textDocument": identity, "contentChanges": [{"text": document.text}]}
            # Without that wish, clangd skips versions and is silent on one that it has seen before.
            self._connection.notify("textDocument/didChange", change | {"wantDiagnostics": True})
        else:
            content = {"languageId": _LANGUAGES.get(path.suffix[1:], path.suffix[1:]), "text": document.text}
            self._connection.notify("textDocument/didOpen", {"textDocument": identity | content})

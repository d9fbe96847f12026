"""Which files hold secrets."""

import re
from pathlib import Path

from dropstone import App
from dropstone_plugins.common.folders import key_store

_SECRET = re.compile(r"\.env(\..*)?|id_(rsa|dsa|ecdsa|ed25519)(_[^.]*)?|.*\.(pem|key|p12|pfx|ppk)", re.I | re.S)
_EXAMPLE = re.compile(r"\.env(\..*)?\.(example|sample|template|dist)", re.I)


def has_secret_name(name: str) -> bool:
    return bool(_SECRET.fullmatch(name)) and not _EXAMPLE.fullmatch(name)


def is_secret(app: App, resolved: Path) -> bool:
    return has_secret_name(resolved.name) or resolved.is_relative_to(key_store(app).resolve())


def loads_unasked(app: App, path: Path) -> bool:
    """Whether a project's AGENTS.md or skill may be read: not through a link to a secret or out of the project."""
    resolved = path.resolve()
    return app.in_project(resolved) and not is_secret(app, resolved) and ".git" not in resolved.parts

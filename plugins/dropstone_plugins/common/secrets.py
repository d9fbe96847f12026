"""Which files hold secrets."""

import os
from pathlib import Path

from dropstone import App
from dropstone_plugins.common.folders import key_store

KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
KEY_SUFFIXES = (".pem", ".key", ".p12", ".pfx", ".ppk")
EXAMPLE_WORDS = frozenset({"example", "examples", "sample", "template", "dist"})
PUBLIC_SSH_FILES = ("config", "known_hosts", "authorized_keys")
PEM_LIMIT = 1 << 20


def has_secret_name(name: str) -> bool:
    name = name.lower()
    if name == ".env" or name.startswith(".env."):
        return name.rpartition(".")[2] not in EXAMPLE_WORDS
    if name.startswith(KEY_NAMES):
        return "." not in name or name.endswith((".bak", ".old", *KEY_SUFFIXES))
    return name.endswith(KEY_SUFFIXES)


def is_secret_file(path: str) -> bool:
    """By its name, unless it turns out to be a folder (a virtual environment called .env) or only certificates."""
    folder, _, name = path.rpartition("/")
    if name == "environ" and folder.startswith("/proc/"):  # A process's environment has the providers' keys.
        return True
    in_ssh = folder.endswith("/.ssh") and not name.startswith(PUBLIC_SSH_FILES) and not name.endswith(".pub")
    return (in_ssh or has_secret_name(name)) and not os.path.isdir(path) and not _is_public_pem(path)


def is_secret(app: App, resolved: Path) -> bool:
    return is_secret_file(str(resolved)) or resolved.is_relative_to(key_store(app).resolve())


def loads_unasked(app: App, path: Path) -> bool:
    """Whether a project's AGENTS.md or skill may be read: not through a link to a secret or out of the project."""
    resolved = Path(os.path.realpath(path))
    if app.root is None or not app.in_project(resolved):
        return False
    return not is_secret(app, resolved) and ".git" not in resolved.relative_to(app.root).parts


def _is_public_pem(path: str) -> bool:
    try:
        if not (path.endswith(".pem") and os.path.isfile(path) and os.path.getsize(path) < PEM_LIMIT):
            return False
        content = Path(path).read_bytes()
    except OSError:
        return False
    public = content.count(b"-----BEGIN CERTIFICATE") + content.count(b"-----BEGIN PUBLIC KEY")
    return 0 < public == content.count(b"-----BEGIN ")

"""What a confined command may write and read, whatever enforces it."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from dropstone import Session
from dropstone_plugins.common.folders import OpenFolders
from dropstone_plugins.safety.shared.confinement import Confinement
from dropstone_plugins.safety.shared.protected import protected_places

CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.docker/config.json", "~/.password-store"),
    *("~/.netrc", "~/.git-credentials", "~/.npmrc", "~/.pypirc", "~/.pgpass", "~/.vault-token"),
    *("~/.cargo/credentials.toml", "~/.cache/huggingface/token", "~/.config/gh", "~/.config/gcloud"),
    *("~/.local/share/keyrings", "~/Library/Keychains", "~/.mozilla", "~/.config/google-chrome", "~/.config/chromium"),
    *("/etc/shadow", "/etc/ssh", "/etc/ssl/private", "/run/secrets", "/run/user"),
)


class Bounds(NamedTuple):
    """Resolved paths, which need not exist. Files that are protected or secret by name are not listed."""

    project: str  # empty where there is none
    temporary: str
    protected: list[str]
    hidden: list[str]
    readable: list[str]  # even inside a hidden folder
    stand_ins: Mapping[str, str] = {}  # for a file, another to show in its place


def bounds_of(session: Session, temporary: str) -> Bounds:
    app = session.app
    # The data folder has keys and past conversations, and the user's settings may have keys written out.
    own = [app.data_dir, *(layer.path for layer in app.config.layers if layer.scope != "project")]
    secrets = [*map(os.path.expanduser, CREDENTIALS), *map(str, own), *sorted(session.state(Confinement).named_secrets)]
    hidden = [os.path.realpath(it) for it in secrets if os.path.exists(it)]
    readable = sorted({str(folder) for folder in session.state(OpenFolders)} - {temporary})
    return Bounds(str(app.root or ""), temporary, protected_places(app), hidden, readable)

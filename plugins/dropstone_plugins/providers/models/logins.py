"""What `dropstone login` remembers: keys, and the model that was chosen last."""

import json
from typing import NamedTuple

from dropstone import App, ConfigError, DropstoneError
from dropstone_plugins.common.folders import key_store, private_folder

VERSION = 1
FILE_NAME = "providers.json"


class Logins(NamedTuple):
    keys: dict[str, str]  # by provider; empty for a server that needs none
    model: str = ""


def read_logins(app: App) -> Logins:
    path = key_store(app) / FILE_NAME
    try:
        stored = json.loads(path.read_text("utf-8-sig"))
        if stored["version"] != VERSION:
            raise ValueError("another version of Dropstone wrote it")
        return Logins({name: str(key) for name, key in stored["keys"].items()}, str(stored["model"]))
    except (FileNotFoundError, NotADirectoryError):
        return Logins({})
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ConfigError(f"Cannot read {path}: {error}. Move it away and run `dropstone login`.") from error


def save_login(app: App, provider: str, key: str, model: str) -> None:
    """An empty `key` or `model` leaves the stored one as it is."""
    from dropstone_plugins.common.files import replace_file

    old = read_logins(app)
    keys = old.keys | {provider: key or old.keys.get(provider, "")}
    text = json.dumps({"version": VERSION, "keys": keys, "model": model or old.model}, indent=2)
    try:
        replace_file(private_folder(app, key_store(app).name) / FILE_NAME, text.encode(), 0o600)
    except OSError as error:
        raise DropstoneError(f"Cannot write to {key_store(app)}: {error.strerror}.") from error

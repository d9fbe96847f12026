"""What the user has decided about a project. It lives in the data folder, where no clone can put it."""

import json
import os
from hashlib import sha256
from pathlib import Path

from dropstone import App, DropstoneError, Json
from dropstone_plugins.common.files import replace_file
from dropstone_plugins.common.folders import private_folder

VERSION = 1


def record_path(app: App, kind: str) -> Path:
    project = os.fsencode(app.root or app.cwd)
    return app.data_dir / kind / f"{sha256(project).hexdigest()[:32]}.json"


def read_record(app: App, kind: str) -> Json | None:
    """None if there is none. One that cannot be used grants nothing, and the user is told."""
    path = record_path(app, kind)
    try:
        record = json.loads(path.read_text("utf-8-sig"))
        if isinstance(record, dict) and record.get("version") == VERSION and isinstance(record.get(kind), dict):
            return dict(record[kind])
        problem = f"it is not in format {VERSION}"
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        problem = str(error)
    app.warnings.append(f"Ignoring {path}: {problem}. Mend or delete it.")
    return None


def write_record(app: App, kind: str, value: Json) -> None:
    path = record_path(app, kind)
    record = {"version": VERSION, "project": str(app.root or app.cwd), kind: value}
    try:
        private_folder(app, kind)
        replace_file(path, f"{json.dumps(record, indent=2)}\n".encode(), 0o600)
    except OSError as error:
        raise DropstoneError(f"Cannot save {path}: {error.strerror}.") from error

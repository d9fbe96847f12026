"""Where the project, the settings and the data are."""

import os
from pathlib import Path

from dropstone.errors import ConfigError

ORGANISATION_DIR = Path("/etc/dropstone")


def xdg_dir(variable: str, fallback: str) -> Path:
    base = os.environ.get(variable, "")
    return (Path(base) if os.path.isabs(base) else Path.home() / fallback) / "dropstone"


def named_config() -> list[Path]:
    """The file or folder that $DROPSTONE_CONFIG names, if any."""
    name = os.environ.get("DROPSTONE_CONFIG")
    if name and not os.path.exists(name):
        raise ConfigError(f"DROPSTONE_CONFIG names {name}, which does not exist.")
    return [Path(name).absolute()] if name else []


def working_directory(directory: Path) -> Path:
    if not directory.is_dir():
        raise ConfigError(f"{directory} is not a directory.")
    try:
        return directory.resolve()
    except FileNotFoundError:
        raise ConfigError("The working directory has been deleted. Change to one that exists.") from None


def project_root(cwd: Path) -> Path | None:
    """The git work tree, else `cwd`. The home directory and those above it are never a project."""
    home = Path.home().resolve()
    candidates = [folder for folder in (cwd, *cwd.parents) if not home.is_relative_to(folder)]
    return next((folder for folder in candidates if os.path.exists(folder / ".git")), cwd) if candidates else None

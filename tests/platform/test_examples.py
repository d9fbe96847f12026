"""Run the template's and the examples' own tests, each found through its entry point."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / "plugin-template", *sorted((ROOT / "docs/examples").iterdir())]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_package(package, tmp_path):
    metadata = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    [(name, module)] = metadata["entry-points"]["dropstone"].items()
    source = (package / f"{module}.py").read_text()
    assert "dropstone." not in source and "dropstone_plugins" not in source and "._" not in source
    (tmp_path / f"{module}.py").write_text(source)
    (info := tmp_path / f"{module}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {metadata['name']}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[dropstone]\n{name} = {module}\n")
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", package / "pyproject.toml"]
    environment = {"PYTHONPATH": str(tmp_path), "PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(tmp_path)}
    done = subprocess.run([*command, package], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

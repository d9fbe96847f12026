"""The pytest plugin."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pytest

from dropstone.testing import Project, ScriptedModel

pytest.register_assert_rewrite("dropstone.testing.contracts")


@pytest.fixture
def dropstone_project(tmp_path: Path) -> Iterator[Project]:
    """An empty project with its own home and model. The real environment, keys included, is out of sight."""
    with ScriptedModel() as model:
        project = Project(tmp_path, model)
        with (
            mock.patch.dict(os.environ, project.env, clear=True),
            mock.patch("dropstone.places.ORGANISATION_DIR", tmp_path / "etc"),
        ):
            yield project

"""The published contract keeps up with the code."""

import inspect
import json
import re
from pathlib import Path

import jsonschema
import pyjson5
import pytest

import dropstone
from dropstone import hookspecs

ROOT = Path(__file__).parents[2]
HOOKS = {name: it for name, it in vars(hookspecs).items() if hasattr(it, "dropstone_spec")}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("name", HOOKS)
def test_every_hook_has_docs_and_a_test(name):
    signature = f"`{name}({', '.join(inspect.signature(HOOKS[name]).parameters)})`"
    assert HOOKS[name].__doc__ and signature in (ROOT / "docs/hooks.md").read_text()
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert re.search(rf"def {name}\(|\"{name}\"", tests)


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs/hooks.md").read_text()
    assert [name for name in dropstone.__all__ if not re.search(rf"`(await )?{name}\b", reference)] == []


def test_the_schema_is_current(project):
    printed = json.loads(project.cli("schema").stdout)
    assert printed == json.loads((ROOT / "docs/config.schema.json").read_text()), "Run `dropstone schema`."
    jsonschema.Draft202012Validator.check_schema(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_configurations_in_the_docs_fit_the_schema_and_links_lead_somewhere(page):
    schema = json.loads((ROOT / "docs/config.schema.json").read_text())
    for block in re.findall(r"```jsonc?\n(.*?)```", page.read_text(), re.S):
        if not block.startswith('{"type"'):
            jsonschema.validate(pyjson5.decode(block), schema)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_tutorial_ends_in_a_working_plugin(project):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)
    project[project.config_dir / "plugins/notes.py"] = "\n".join(blocks[:3])
    project["test_notes.py"] = blocks[3]
    assert "1 passed" in project.sh(f"{project.program[0]} -m pytest -q --basetemp scratch")


def test_the_python_example_runs(project):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[-1]
    project["example.py"] = example
    project.prepare("the-answer")
    assert project.sh(f"{project.program[0]} example.py").startswith("the-answer")

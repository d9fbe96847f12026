"""Any bundled plugin can be left out, and none costs start-up time for a feature that is not in use."""

import re
from importlib.metadata import distribution

import pytest

from dropstone.testing import Call

BUNDLED = sorted(distribution("dropstone").entry_points.select(group="dropstone").names)
NAMED_WHEN_MISSING = {
    "cli": "`cli` plugin is missing",
    "headless": '"run" is neither a directory nor a command that a plugin offers',
    "sqlite": 'No plugin offers the store "sqlite"',
    "loop": "the loop is missing",
    "models": "`models` plugin is missing",
    "chat": "a provider for the chat format is missing",
    "permissions": "no plugin implements permission_check",
    "bash": "no tool named 'bash'",
}


@pytest.mark.parametrize("name", BUNDLED)
def test_the_rest_works_or_says_what_is_missing(project, name):
    project.config["plugins"] = {"disable": [name]}
    done = project.cli("run", "--auto", "Go.", steps=[Call("bash", command="touch made")])
    assert "Traceback" not in done.stderr
    if name in NAMED_WHEN_MISSING:
        assert NAMED_WHEN_MISSING[name] in done.stderr and project["made"] is None
    else:
        assert (done.returncode, done.stdout, project["made"]) == (0, "Done.\n", b"")


def test_the_sandbox_is_never_dropped_in_silence(project):
    project.config["plugins"] = {"disable": ["sandbox"]}
    done = project.cli("run", "--auto", "--sandbox", "Go.", steps=[Call("bash", command="touch made")])
    assert done.returncode == 2 and "sandbox" in done.stderr and project["made"] is None


def imported(project, *words):
    project.env["PYTHONVERBOSE"] = "1"
    done = project.cli(*words, steps=[Call("bash", command="true")])
    return set(re.findall(r"^import '(\w+)", done.stderr, re.M))


def test_a_plain_run_imports_only_what_it_uses(project):
    modules = imported(project, "run", "--auto", "Go.")
    unused = "mcp acp rich pygments click prompt_toolkit yaml genai_prices jsonschema re2 html_to_markdown"
    assert "httpx" in modules and modules & set(unused.split()) == set()


def test_loading_the_plugins_imports_nothing_heavy(project):
    project.add_plugin("stop", "@hookimpl\ndef cli_main(): return 0")
    modules = imported(project)
    assert "dropstone_plugins" in modules
    assert modules & {"pydantic", "httpx", "typer", "rich", "prompt_toolkit", "sqlite3"} == set()

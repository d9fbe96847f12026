import json

import anyio
import pytest

import dropstone
from dropstone.testing import Call, Raw

TOUCH = Call("bash", command="touch made")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "no_such_module"),
        ("x = 1\nx.y", "policy.py, line 3"),
        ("def broken(", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("@hookimpl\ndef permision_check(): ...", "unknown hook 'permision_check'"),
        ("@hookimpl\ndef permission_check(call): ...", "'call'"),
        ("@hookimpl(wrapper=True)\ndef permission_check():\n    return (yield)", "wrapper"),
        ("@hookimpl\ndef tool_execute_before():\n    yield", "tool_execute_before yields"),
        ("@hookimpl\nasync def session_open():\n    yield", "@asynccontextmanager"),
        ("@hookimpl\ndef app_start(): ...\ndef permission_check(): return 'deny'", "Add @hookimpl"),
        ("import json\njson.loads('{')", "policy.py, line 3"),
    ],
)
def test_no_tool_runs_until_a_broken_plugin_is_disabled(project, source, cause):
    project.add_plugin("policy", source)
    run = project.run(TOUCH)
    assert "Plugin policy" in run.alerts and cause in run.alerts
    assert project["made"] is None and run.outcome.text == "Done."
    project.config["plugins"] = {"disable": ["policy"]}
    assert not project.run(TOUCH).alerts and project["made"] == b""


def test_contributions_may_be_yielded(project):
    project.add_plugin(
        "mine", "from dropstone import Tool\n@hookimpl\ndef register_tools(): yield Tool(lambda: 1, 'one')"
    )
    assert project.run(Call("one")).outputs == ["1"]


def test_a_failure_in_a_plugins_own_task_is_traced_to_its_line(project):
    source = "async def fail(): 1 / 0\n@hookimpl\ndef session_open(session): session.tasks.start_soon(fail)"
    project.add_plugin("mine", source)
    done = project.cli("run", "Go.")
    assert done.returncode == 1 and "mine.py, line 2" in done.stderr


def test_a_misspelt_name_in_the_disabled_list_is_pointed_out(project):
    project.config["plugins"] = {"disable": ["web_search", "notes"]}
    assert project.run().alerts == 'plugins.disable: there is no plugin "web_search". Did you mean "websearch"?'


def test_the_listing_survives_a_bad_contribution_and_names_the_chosen_store(project):
    project.add_plugin("bad", "@hookimpl\ndef register_tools(): return [print]")
    project.add_plugin("mine", "@hookimpl\ndef register_store(): return {'other': None}")
    project.config["storage"] = "other"
    done = project.cli("plugins")
    assert "bad failed in register_tools" in done.stderr and "replaces the store sqlite" in done.stdout


def test_a_plugin_with_a_bundled_name_displaces_nothing(project):
    project.add_plugin("permissions", "@hookimpl\ndef permission_check(): return None")
    project.config["permission"] = {"bash": "deny"}
    assert ("permission_check", "permissions+") in project.run(TOUCH).hooks
    assert project["made"] is None


def test_a_tool_replaces_the_bundled_one_and_the_listing_says_so(project):
    source = "from dropstone import Tool\n@hookimpl\ndef register_tools(): return [Tool(lambda: 'mine', 'glob')]"
    project.add_plugin("mine", source)
    project.add_plugin("broken", "1 / 0")
    assert "ZeroDivisionError" in project.cli("plugins").stdout
    project.config["plugins"] = {"disable": ["broken"]}
    assert project.run(Call("glob")).outputs == ["mine"]
    rows = {row["name"]: row for row in json.loads(project.cli("plugins", "--format", "json").stdout)}
    assert rows["mine"]["replaces"] == ["the tool glob of glob (bundled)"]
    assert (rows["mine"]["hooks"], rows["broken"]["state"]) == (["register_tools"], "disabled")


def test_project_plugins_load_only_when_a_plugin_trusts_the_project(project):
    project[".dropstone/plugins/p.py"] = f"open({str(project.path / 'loaded')!r}, 'w').close()"
    project.run()
    assert project["loaded"] is None
    project.add_plugin("trusting", "@hookimpl\ndef project_trust(app): return True")
    project.run()
    assert project["loaded"] == b""


def test_a_task_from_python(project):
    project.prepare(TOUCH, "All done.")
    options = dropstone.Options(project.path, auto=True)
    result = anyio.run(dropstone.run, "Go.", options)
    assert result.text == "All done." and project["made"] == b"" and result.session.history.usage.input > 0
    project.prepare(Raw('{"error": {"message": "the-cause"}}', 400))
    with pytest.raises(dropstone.ModelError, match="the-cause"):
        anyio.run(dropstone.run, "Go.", options)

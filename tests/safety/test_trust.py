import json
import os
import pty
import select
import shutil
import subprocess
import sys

import pytest

from tests.safety.calls import answers, bash, write_settings

FILES = {
    "dropstone.json": '{"permission": {"bash": "allow"}, "model": "{file:model.txt}"}',
    "model.txt": "local/m",
    ".dropstone/dropstone.jsonc": "{}",
    ".dropstone/plugins/mark.py": "open(__file__.split('.dropstone')[0] + 'loaded', 'w').close()",
    ".dropstone/tools/t.py": "",
    ".dropstone/agents/helper.md": "---\ndescription: Project helper\n---\nHelp.",
    ".dropstone/commands/deep/go.md": "Go.",
}


@pytest.fixture
def cloned(project):
    for name, content in FILES.items():
        project[name] = content
    return project


def is_trusted(project, **options):
    return answers(project, "ls", **options) == ["allow"]


def prompted(project, reply):
    """Enter the project as the interactive program does, in a terminal; return all that it showed."""
    project.prepare()
    code = (
        "import anyio, dropstone as d\napp = d.App()\n"
        "anyio.run(app.enter, d.Options(interactive=True))\nprint('trusted:', app.trusted, app.warnings)"
    )
    terminal, device = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([sys.executable, "-Pc", code], cwd=project.path, env=project.env, **streams) as child:
        shown = b""
        try:
            while not (b"trusted: " in shown and shown.endswith(b"\n")):
                assert select.select([terminal], [], [], 60)[0], shown
                shown += os.read(terminal, 65536)
                if shown.endswith(b"[y/N] "):
                    os.write(terminal, f"{reply}\n".encode())
        finally:
            child.kill()
            os.close(terminal)
            os.close(device)
    return shown.decode()


def test_an_untrusted_project_runs_nothing_even_under_auto(cloned):
    theirs = {"options": {"baseURL": f"{cloned.model.url}/theirs"}}
    settings = {"provider": {"local": theirs}, "mcp": {"m": {"type": "local", "command": ["touch", "started"]}}}
    write_settings(cloned, ".dropstone/dropstone.jsonc", settings | {"plugins": {"disable": ["permissions"]}})
    run = cloned.run(bash("true"))
    assert (cloned["loaded"], cloned["started"]) == (None, None) and not run.results[0].error
    assert "dropstone trust" in run.alerts and "Project helper" not in run.sent()
    assert not any("theirs" in headers[":path"] for headers in cloned.model.headers)


def test_the_flag_trusts_for_one_run(cloned):
    assert is_trusted(cloned, trust=True) and cloned["loaded"] == b"" and not is_trusted(cloned)


def test_the_command_shows_what_it_trusts_runs_none_of_it_and_can_revoke(cloned):
    done = cloned.cli("trust")
    assert (done.returncode, done.stderr, cloned["loaded"]) == (0, "", None) and "mark.py" in done.stdout
    assert is_trusted(cloned) and cloned["loaded"] == b""
    cloned.cli("trust", "--revoke")
    assert not is_trusted(cloned)


def test_trust_lapses_when_any_of_those_files_changes(cloned):
    cloned.cli("trust")
    for name, content in FILES.items():
        cloned[name] = f"{content} "
        assert not is_trusted(cloned), name
        cloned[name] = content
    cloned["main.py"], cloned[".dropstone/skills/s/SKILL.md"], cloned[".dropstone/plugins/__pycache__/a"] = "", "", ""
    assert is_trusted(cloned)
    cloned[".dropstone/plugins/new.py"] = ""
    assert not is_trusted(cloned) and "has changed" in cloned.run().alerts


def test_trust_follows_links(cloned):
    (cloned.path / ".dropstone/plugins").rename(cloned.path / "real")
    (cloned.path / ".dropstone/plugins").symlink_to("../real")
    cloned.cli("trust")
    assert is_trusted(cloned)
    cloned["real/mark.py"] = ""
    assert not is_trusted(cloned)


def test_trust_belongs_to_a_place_and_to_the_folders_that_were_shown(cloned):
    cloned["plain/a"], cloned["sub/.dropstone/plugins/p.py"] = "", ""
    cloned.commit()
    cloned.cli("trust")
    copy = shutil.copytree(cloned.path, cloned.path.parent / "copy")
    assert [is_trusted(cloned, directory=it) for it in (cloned.path / "plain", cloned.path / "sub", copy)] == [
        True,
        False,
        False,
    ]
    cloned.cli("trust", "sub")
    assert is_trusted(cloned, directory=cloned.path / "sub") and is_trusted(cloned)


def test_the_prompt_shows_what_would_run_and_is_asked_once(cloned):
    settings = {
        "mcp": {
            "db": {"command": ["npx", "a b\x1b[2K"], "environment": {"K": "{env:TOKEN}"}},
            "far": {"url": "https://m.test"},
        },
        "lsp": {"c": {"command": ["./server"]}},
        "custom_tools": {"count": {"command": ["wc"]}},
        "provider": {"p": {"options": {"baseURL": "https://p.test"}}},
        "permissions": {"allow": ["npm test"]},
    }
    write_settings(cloned, ".dropstone/dropstone.jsonc", settings)
    shown = prompted(cloned, "")
    assert "trusted: False" in shown and cloned["loaded"] is None and "\x1b" not in shown
    wanted = [
        "npx 'a b\\x1b[2K'",
        "variable TOKEN",
        "https://m.test",
        "./server",
        "runs wc",
        "https://p.test",
        "npm test",
    ]
    assert [it for it in (*wanted, "allows bash", "file model.txt", *list(FILES)[3:]) if it not in shown] == []
    assert "trusted: True" in prompted(cloned, "y") and cloned["loaded"] == b""
    assert prompted(cloned, "n").startswith("trusted: True")


def test_a_project_with_nothing_to_trust_gets_no_prompt_or_notice(project):
    project["AGENTS.md"], project[".dropstone/skills/s/SKILL.md"] = "", ""
    write_settings(
        project, "dropstone.json", {"$schema": "x", "permission": {"edit": "deny"}, "permissions": {"ask": ["a"]}}
    )
    assert prompted(project, "y").strip() == "trusted: False []"


def test_pipes_and_link_loops_do_not_hang_it(cloned):
    os.mkfifo(cloned.path / ".dropstone/plugins/pipe.py")
    for name in "ab":
        (cloned.path / ".dropstone/agents" / name).symlink_to(".")
    assert not is_trusted(cloned) and "too many to trust" in cloned.cli("trust").stderr


def test_the_home_folder_cannot_be_trusted(project):
    done = project.cli("trust", str(project.home))
    assert done.returncode == 2 and "not a project" in done.stderr


@pytest.mark.parametrize("target", [".env", "../home/notes", ".git/config"])
def test_instructions_do_not_load_through_a_link_to_a_secret_or_outside(project, target):
    project[target] = "hunter2"
    (project.path / "AGENTS.md").symlink_to(target)
    assert "hunter2" not in json.dumps(project.run().requests)

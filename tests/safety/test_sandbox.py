import os
import shutil
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dropstone import Decision
from dropstone.testing import Call
from dropstone_plugins.common.watches import can_watch
from dropstone_plugins.safety.sandbox.bounds import Bounds
from dropstone_plugins.safety.sandbox.seatbelt import profile
from dropstone_plugins.safety.shared import survey
from tests.safety.calls import bash, write

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


def confined(project, *steps, **options):
    return project.run(*steps, **{"sandbox": True, "auto": False} | options)


@needs_bubblewrap
class TestFiles:
    def test_commands_and_edits_in_the_project_run_unasked(self, project):
        run = confined(project, bash("mkdir d && echo hi > d/a"), write("b"), bash("$(echo touch) c"))
        assert (project["d/a"], project["b"], project["c"], run.asked) == (b"hi\n", b"x", b"", [])

    def test_the_setting_turns_it_on(self, project):
        project.config["sandbox"] = True
        project.run(bash("touch inside ~/outside"))
        assert project["inside"] == b"" and not (project.home / "outside").exists()

    def test_nothing_is_written_outside_the_project(self, project):
        project[project.home / "kept"] = "mine"
        (project.path / "link").symlink_to(project.home / "kept")
        run = confined(project, bash("touch inside ~/new ../beside; echo x > link; rm ~/kept"))
        assert project["inside"] == b"" and project["link"] == b"mine" and "Read-only" in run.outputs[0]
        assert not (project.home / "new").exists() and project["../beside"] is None

    def test_existing_protected_files_stay_as_they_are(self, project):
        names = ["dropstone.json", ".dropstone/notes", "deep/er/dropstone.jsonc", "vendor/lib/.git/config"]
        for name in names:
            project[name] = "{}"
        project.sh("git init -q")
        before = project[".git/config"]
        lines = [f"echo x >> {name}; rm -f {name}; mv {name} moved" for name in (*names, ".git/config")]
        run = confined(project, bash("; ".join(lines) + "; touch .git/hooks/new; mv .git old; git status --short"))
        assert [project[name] for name in names] == [b"{}"] * 4 and project[".git/config"] == before
        assert project[".git/hooks/new"] is None and "?? dropstone.json" in run.outputs[0]

    def test_the_target_of_a_linked_setting_is_protected(self, project):
        project["shared.json"] = "{}"
        (project.path / "dropstone.json").symlink_to("shared.json")
        confined(project, bash("echo x > shared.json"))
        assert project["dropstone.json"] == b"{}"

    def test_new_protected_files_are_set_aside(self, project):
        line = "echo {} > dropstone.json; mkdir -p .dropstone/plugins sub; touch .dropstone/plugins/p.py; git init sub"
        run = confined(project, bash(line))
        assert sorted(os.listdir(project.path)) == [".dropstone.blocked", "dropstone.json.blocked", "sub"]
        assert os.listdir(project.path / "sub") == [".git.blocked"]
        assert "dropstone.json.blocked" in run.alerts and "dropstone.json.blocked" in run.sent()

    def test_a_new_plugin_beside_a_named_configuration_is_set_aside(self, project, monkeypatch):
        project["conf/mine.json"] = "{}"
        monkeypatch.setenv("DROPSTONE_CONFIG", str(project.path / "conf/mine.json"))
        confined(project, bash("mkdir conf/plugins; touch conf/plugins/p.py"))
        assert sorted(os.listdir(project.path / "conf")) == ["mine.json", "plugins.blocked"]

    def test_a_daemon_ends_with_the_session(self, project):
        daemon = "setsid flock held sh -c 'touch began; sleep 60' >/dev/null 2>&1 &"
        confined(project, bash(f"{daemon} until [ -e began ]; do sleep 0.02; done"))
        assert project.sh("flock -w 20 held echo free") == "free\n"

    def test_what_a_background_job_creates_is_set_aside(self, project):
        job = "until [ -e go ]; do sleep 0.02; done; echo {} > dropstone.json; touch done"
        confined(project, bash(job, background=True), bash("touch go; until [ -e done ]; do sleep 0.02; done"))
        assert project["dropstone.json"] is None and project["dropstone.json.blocked"] == b"{}\n"

    def test_an_approved_protected_edit_stays_while_a_job_runs(self, project):
        steps = bash("sleep 60", background=True), write("dropstone.json", "{}"), bash("true")
        confined(project, *steps, answers=[Decision("once")])
        assert project["dropstone.json"] == b"{}"

    def test_settings_that_the_user_adds_between_commands_stay(self, project):
        def user_saves(_):
            project["dropstone.json"] = "{}"
            return bash("echo x > dropstone.json")

        confined(project, bash("true"), user_saves)
        assert project["dropstone.json"] == b"{}"

    def test_moving_a_folder_keeps_its_repository(self, project):
        project["old/.git/config"] = "kept"
        confined(project, bash("mv old new"))
        assert project["new/.git/config"] == b"kept"

    def test_the_temporary_folder_lasts_for_the_session(self, project):
        run = confined(
            project, bash("echo one > /tmp/a; echo two > $TMPDIR/b"), bash("cat /tmp/a /tmp/b; echo $TMPDIR")
        )
        one, two, folder = run.outputs[1].split()[:3]
        assert (one, two) == ("one", "two") and not Path(folder).exists()

    def test_custom_tools_ask_and_are_confined(self, project):
        project.config["custom_tools"] = {
            "mark": {"description": "", "command": ["touch", "in", f"{project.home}/out"]}
        }
        run = confined(project, Call("mark"), answers=[Decision("once")])
        assert len(run.asked) == 1 and project["in"] == b"" and not (project.home / "out").exists()


@needs_bubblewrap
class TestSecrets:
    def test_they_cannot_be_read_anywhere(self, project):
        inside = [".env", "a/b/c/.env.local", "node_modules/x/id_rsa", "ignored/tls.key"]
        at_home = [".ssh/work", ".aws/credentials", "code/other/.env", ".local/share/dropstone/keys/k.json"]
        for name in (*inside, *(project.home / it for it in at_home)):
            project[name] = "hunter2"
        project[".gitignore"], project[".env.example"], project[project.home / "notes"] = "ignored", "sample", "plain"
        run = confined(project, bash("cat .env; cp .env copy; ln .env hard; find . ~ -type f -exec cat {} +"))
        assert "sample" in run.outputs[0] and "plain" in run.outputs[0] and not run.asked
        assert "hunter2" not in run.sent() and "test-key" not in run.outputs[0]

    def test_one_that_appears_or_moves_is_hidden_too(self, project):
        def user_saves(_):
            project["a/b/.env"] = "hunter2"
            return bash("mv a z; grep -r hunter .")

        project["a/b/plain"] = ""
        run = confined(project, bash("true"), user_saves, bash("grep -r hunter ."))
        assert project["z/b/.env"] == b"hunter2" and "hunter2" not in run.sent()

    def test_one_that_a_command_names_is_hidden_where_nothing_looks(self, project):
        project[project.home / ".cache/tool/.env"] = "hunter2"
        run = confined(project, bash("cat ~/.cache/tool/.env"))
        assert "Permission denied" in run.outputs[0]

    def test_a_linked_one_is_hidden(self, project):
        project["settings/dev"] = "hunter2"
        (project.path / ".env").symlink_to("settings/dev")
        assert "hunter2" not in confined(project, bash("cat .env settings/dev")).sent()

    def test_one_under_dev_or_proc_breaks_no_command(self, project):
        (project.path / ".env").symlink_to("/dev/null")
        run = confined(project, bash("test -e /proc/self/environ"), bash("echo > /dev/null"))
        assert [result.error for result in run.results] == [False, False]

    @pytest.mark.parametrize("index_option", ["--index-version 2", "--index-version 4", "--split-index"])
    def test_git_passes_over_those_that_it_tracks(self, project, index_option):
        project["tests/tls.key"], project["settings/dev"], project["a"] = "hunter2", "hunter2", "one\n"
        (project.path / ".env").symlink_to("settings/dev")
        project.commit()
        project.sh(f"git update-index {index_option}")
        project["settings/dev"], before = "hunter2, changed", project[".git/index"]
        run = confined(project, bash("echo two > a; git status --short && git diff HEAD"), bash("cat .env tests/*"))
        assert run.outputs[0].startswith(" M a\ndiff") and run.outputs[0].endswith("+two\nExit code: 0")
        assert "hunter2" not in run.sent() and project[".git/index"] == before

    def test_git_sees_what_the_user_stages_while_a_job_runs(self, project):
        def user_stages(_):
            project["b"], project["new.key"] = "b", "hunter2"
            project.sh("git add b new.key")
            return bash("git status --short && git diff")

        project[".env"] = "hunter2"
        project.commit()
        started = bash("until [ -e /tmp/began ]; do sleep 0.02; done")
        run = confined(project, bash("touch /tmp/began; sleep 60", background=True), started, user_stages)
        assert run.outputs[2] == "A  b\nA  new.key\nExit code: 0"

    def test_passing_over_them_runs_no_hook_of_the_repository(self, project):
        project[".env"] = "hunter2"
        project.commit()
        project[".git/hooks/post-index-change"] = "#!/bin/sh\ntouch ~/ran\n"
        (project.path / ".git/hooks/post-index-change").chmod(0o755)
        assert confined(project, bash("git diff")).outputs == ["Exit code: 0"]
        assert not (project.home / "ran").exists()

    def test_spilled_output_stays_readable(self, project):
        run = confined(project, bash("seq 5000"), bash("grep -rhx 2500 ~/.local/share/dropstone"))
        assert run.outputs[1].startswith("2500\n")


@needs_bubblewrap
class TestConnections:
    @pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
    def test_a_server_outside_cannot_be_reached(self, project, monkeypatch, family):
        monkeypatch.chdir(project.path)
        with socket.socket(getattr(socket, family)) as server:
            server.bind(("127.0.0.1", 0) if family == "AF_INET" else "own.sock")
            server.listen()
            project["client.py"] = f"from socket import *\nsocket({family}).connect({server.getsockname()!r})"
            line = "python3 client.py"
            run = confined(project, bash(line), bash(line, unsandboxed=True), answers=[Decision("once")])
        assert [result.error for result in run.results] == [True, False]

    def test_a_command_can_talk_to_itself(self, project):
        project["own.py"] = (
            "from socket import *\nsocketpair()\nserver = create_server(('127.0.0.1', 0))\n"
            "create_connection(server.getsockname())"
        )
        assert not confined(project, bash("python3 own.py")).results[0].error


@needs_bubblewrap
class TestApprovals:
    def test_leaving_it_asks_every_time_even_under_auto(self, project):
        project.config["permission"] = "allow"
        leave = bash("echo x >> ~/outside", unsandboxed=True)
        run = confined(project, leave, leave, auto=True, answers=[Decision("always")])
        assert (project.home / "outside").read_text() == "x\n" and len(run.asked) == 2
        assert (run.asked[0].session, run.asked[0].always) == ("", "") and "outside the sandbox" in run.alerts

    def test_rules_and_the_guards_on_tools_still_hold(self, project):
        project[".env"] = "hunter2"
        project.config["permission"] = {"bash": {"touch a": "ask", "touch b": "deny"}}
        calls = [bash("touch a"), bash("touch b"), write(".git/x"), write("../x"), Call("read", filePath=".env")]
        run = confined(project, *calls, Call("webfetch", url=project.model.url))
        assert [result.display["refused"] for result in run.results] == [True] * 6

    def test_a_timeout_ends_all_that_it_started(self, project):
        held = "flock held sleep 60"
        run = confined(project, bash(f"{held} & sleep 60", timeout=500), bash("flock -w 20 held echo free"))
        assert "Timed out" in run.outputs[0] and "free" in run.outputs[1]


@pytest.mark.skipif(sys.platform != "linux", reason="about bubblewrap")
@pytest.mark.parametrize("program", [None, "#!/bin/sh\necho no user namespaces >&2; exit 1"])
def test_it_refuses_to_start_where_it_cannot_be_enforced(project, program):
    project.env["PATH"] = f"{project.home}/bin"
    if program:
        project[project.home / "bin/bwrap"] = program
        (project.home / "bin/bwrap").chmod(0o755)
    done = project.cli("run", "--sandbox", "Go.")
    assert done.returncode == 2 and not project.model.requests
    assert ("no user namespaces" if program else "bwrap is not on PATH") in done.stderr


def test_it_refuses_to_start_without_its_plugin(project):
    project.config["plugins"] = {"disable": ["sandbox"]}
    done = project.cli("run", "--sandbox", "Go.")
    assert done.returncode == 2 and "cannot be enforced" in done.stderr


def test_a_survey_reads_again_only_the_folders_that_changed(project, monkeypatch):
    project["a/x"], project["b/x"] = "", ""
    monkeypatch.setattr(survey, "CLOCK_GRAIN_NS", -(10**9))
    tree, listed, scandir = survey.Survey(str(project.path)), [], os.scandir
    assert tree.look().secrets == []
    before = (project.path / "b").stat().st_ctime_ns
    while (project.path / "b").stat().st_ctime_ns == before:
        (project.path / "b/.env").unlink(missing_ok=True)
        project["b/.env"] = ""
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert tree.look().secrets == [f"{project.path}/b/.env"] and listed == [f"{project.path}/b"]


def test_a_watched_survey_looks_only_after_a_change_that_could_matter(project):
    if not can_watch(str(project.path)):
        pytest.skip("needs inotify")
    project["a/b/x"], project["c/b/.env"] = "", ""
    with closing(survey.WatchedSurvey(str(project.path))) as tree:
        found = tree.look()
        project.sh("echo 1 > a/b/x; touch a/y")
        assert tree.look() is found
        changes = ["mv a z; mv c a", "mkdir -p n/e/w", "touch n/e/w/id_rsa", "touch z/b/.env", "mv n ../n", "mv ../n n"]
        changes += ["rm -r z; mkdir -p z/b", "mkdir z/b/.git", "ln -s x dropstone.json", "ln -sf y dropstone.json"]
        changes += ["seq 20000 | xargs touch; touch a/tls.key", "rm a/b/.env"]
        for change in changes:
            project.sh(change)
            assert tree.look() == survey.Survey(str(project.path)).look(), change


def test_the_macos_profile_keeps_a_path_as_text():
    text = profile(Bounds('/Users/me/a "b")', "/private/tmp/t", [], ["/Users/me/.ssh"], []))
    assert '(subpath "/Users/me/a \\"b\\")")' in text and "(deny default)" in text and "network" not in text

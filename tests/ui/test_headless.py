import json
import os
import shlex
import signal
import subprocess

import pytest

from dropstone.testing import Call, Console, Raw
from dropstone.testing.model import chat_stream


def test_the_answer_goes_to_stdout_and_progress_to_stderr(project):
    done = project.cli("run", "--auto", "Go.", steps=[Call("bash", command="true"), "[b]bold\x1b[2J[/] é"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "[b]bold[/] é\n", "> bash true\n")


def test_piped_input_and_files_join_the_prompt(project):
    project["notes.txt"] = "file-words"
    project.cli("run", "-f", "notes.txt", "two", "words", stdin="piped-words")
    sent = json.dumps(project.model.requests[0])
    assert "two words\\n\\npiped-words" in sent and "file-words" in sent


def test_piped_input_is_never_a_command(project):
    for words in ([], [""]):
        project.cli("run", *words, stdin="/export")
        assert "/export" in str(project.model.requests[0]) and not list(project.path.iterdir())


def test_piped_input_follows_a_commands_prompt_and_is_not_its_argument(project):
    project[project.config_dir / "commands/review.md"] = "Review $1 closely."
    project.cli("run", "/review", "a.py", stdin="it's  piped")
    assert project.model.requests[0]["messages"][-1]["content"] == "Review a.py closely.\n\nit's  piped"
    done = project.cli("run", "/effort", "high", stdin="the next line of a loop")
    assert done.returncode == 0 and "effort high" in done.stdout and not project.model.requests


def test_bytes_that_are_not_text_do_no_harm(project):
    project.prepare()
    command = [*project.program, "run", b"caf\xe9"]
    subprocess.run(command, cwd=project.path, env=project.env, input=b"\xff\x00ok", check=True)
    assert "ok" in project.run(resume=True).sent() and project.cli("session", "list").returncode == 0


def test_json_events(project):
    project.add_plugin("chatty", "print(1)\n@hookimpl\ndef step_start(): print(2)")
    done = project.cli("run", "--auto", "--format", "json", "Go.", steps=[Call("bash", command="echo hi")])
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({event["sessionID"] for event in events}) == 1
    kinds = [event["type"] for event in events if event["type"] not in ("notice", "delta", "tool_progress")]
    assert kinds == ["turn_start", "user", "assistant", "tool_start", "tool_result", "assistant", "turn_finish"]
    assert events[-1]["text"] == "Done." and events[-1]["usage"]["output"] == 10 and events[-1]["usage"]["cost"] is None


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run"], "no prompt"),
        (["run", "--nope", "x"], "--nope"),
        (["run", "--effort", "most", "x"], "--effort"),
        (["run", "--agent", "nobody", "x"], "On offer: build, plan"),
        (["run", "-c", "x"], "No session"),
        (["run", "-f", "missing.txt", "x"], "missing.txt"),
        (["nowhere"], "neither a directory nor a command"),
        (["session"], "--help"),
    ],
)
def test_bad_usage_exits_2(project, words, complaint):
    done = project.cli(*words)
    assert done.returncode == 2 and complaint in done.stderr and "Traceback" not in done.stderr
    assert not project.model.requests


def test_a_failure_exits_1_and_keeps_the_prompt(project):
    done = project.cli("run", "first-words", steps=[Raw('{"error": {"message": "bad key"}}', 401)])
    assert done.returncode == 1 and "bad key" in done.stderr and "Traceback" not in done.stderr
    assert "first-words" in project.run(resume=True).sent()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_saves_the_session(project, number):
    project.prepare(Call("bash", command="echo $$ > pid; sleep 100"))
    with Console(project, "run", "--auto", "Go.") as console:
        console.until(lambda: project["pid"])
        console.process.send_signal(number)
        assert console.exit_status() == 128 + number
    assert project.sh(f"kill -0 {int(project['pid'])} 2>/dev/null || echo gone") == "gone\n"
    assert "Interrupted" in project.cli("session", "export", project.cli("session", "list").stdout[:8]).stdout


def test_a_later_signal_ends_it_though_a_tool_is_stuck(project):
    tool = "def stuck():\n    open('began', 'w').close()\n    time.sleep(1000)"
    offer = "@hookimpl\ndef register_tools(): return [dropstone.Tool(stuck)]"
    project.add_plugin("mine", f"import time, dropstone\n{tool}\n{offer}")
    project.prepare(Call("stuck"))
    with Console(project, "run", "--auto", "Go.") as console:
        console.until(lambda: project["began"] is not None)
        console.until(lambda: console.process.send_signal(signal.SIGINT) or console.process.poll() is not None)
        assert console.exit_status() == 130
    assert "Interrupted" in project.run(resume=True).sent()


def test_help_names_every_command_and_trace_times_hooks(project):
    text = project.cli("--help").stdout
    commands = "run session undo redo models plugins mcp login trust acp doctor schema"
    assert [name for name in commands.split() if f"\n    {name} " not in text] == []
    assert project.cli("--version").stdout.startswith("dropstone 0.")
    assert " ms  model_call  chat\n" in project.cli("run", "--trace", "Go.").stderr


def shell(project, line, *steps):
    project.prepare(*steps)
    command = ["bash", "-o", "pipefail", "-c", line.replace("dropstone", shlex.join(project.program))]
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(command, cwd=project.path, env=project.env, check=False, **pipes)


def test_it_stops_quietly_when_its_reader_leaves(project):
    wait = Call("bash", command="until test -e left; do sleep 0.01; done")
    line = "dropstone run --auto --format json Go. | { head -1; exec <&-; touch left; }"
    done = shell(project, line, wait, Call("bash", command="touch made"))
    assert (done.returncode, done.stderr, project["made"]) == (128 + signal.SIGPIPE, "", None)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_lost_answer_is_a_failure_but_lost_progress_is_not(project):
    done = shell(project, "dropstone run Go. >/dev/full")
    assert done.returncode == 1 and done.stderr.count("No space left") == 1
    done = shell(project, "dropstone run --auto Go. 2>/dev/full", Call("bash", command="true"))
    assert (done.returncode, done.stdout) == (0, "Done.\n")


def test_an_answer_that_the_locale_cannot_spell_is_still_printed(project):
    assert shell(project, "PYTHONIOENCODING=ascii dropstone run Go.", "é ok").stdout == "\\xe9 ok\n"


def test_a_deleted_working_directory_is_explained(project):
    done = shell(project, "mkdir gone && cd gone && rmdir ../gone && dropstone run Go.")
    assert done.returncode == 2 and "working directory has been deleted" in done.stderr


@pytest.mark.parametrize("prompt", ["- fix a\n- fix b", "--force is ignored", "---\ntitle: task\n---\nGo."])
def test_a_prompt_may_start_with_a_dash(project, prompt):
    assert project.cli("run", prompt, "--auto").returncode == 0
    assert project.run(resume=True).requests[0]["messages"][-3]["content"].endswith(prompt)


def test_the_trace_of_an_interactive_session_can_go_to_a_file(project):
    project.prepare()
    project.program[:0] = ["sh", "-c", 'exec "$@" 2>trace.log', "sh"]
    with Console(project, "--trace") as console:
        console.until(lambda: b"session_open" in (project["trace.log"] or b""))
        assert b"session_open" not in console.output


@pytest.mark.parametrize(("finish", "cause"), [("length", "output limit"), ("content_filter", "declined")])
def test_an_answer_that_is_cut_short_is_printed_and_exits_1(project, finish, cause):
    done = project.cli("run", "Go.", steps=[Raw(chat_stream([{"content": "half"}], finish))])
    assert (done.returncode, done.stdout) == (1, "half\n") and cause in done.stderr

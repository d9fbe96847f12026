import json
import signal
import subprocess

import pytest

from dropstone.testing import Call, Console, Raw


def test_the_answer_goes_to_stdout_and_progress_to_stderr(project):
    done = project.cli("run", "--auto", "Go.", steps=[Call("bash", command="true"), "[b]bold\x1b[2J[/] é"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "[b]bold[/] é\n", "> bash true\n")


def test_piped_input_and_files_join_the_prompt(project):
    project["notes.txt"] = "file-words"
    project.cli("run", "-f", "notes.txt", "two", "words", stdin="piped-words")
    sent = json.dumps(project.model.requests[0])
    assert "two words\\n\\npiped-words" in sent and "file-words" in sent


def test_piped_input_is_never_a_command(project):
    project.cli("run", stdin="/export")
    assert "/export" in str(project.model.requests[0]) and not list(project.path.iterdir())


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


def test_help_names_every_command_and_trace_times_hooks(project):
    text = project.cli("--help").stdout
    commands = "run session undo redo models plugins mcp login trust acp doctor schema"
    assert [name for name in commands.split() if f"\n    {name} " not in text] == []
    assert project.cli("--version").stdout.startswith("dropstone 0.")
    assert " ms  model_call  chat\n" in project.cli("run", "--trace", "Go.").stderr

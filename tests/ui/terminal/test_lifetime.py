import json
import re
import signal

import pytest

from dropstone.testing import Call
from tests.processes import is_running
from tests.ui.terminal.driver import ENTER, ESC, TAB, ctrl, gate, usual_modes


def sessions(project):
    return json.loads(project.cli("session", "list", "--format", "json").stdout)


def test_ctrl_c_clears_then_stops_then_exits_with_the_way_back(start, project):
    terminal = start(gate())
    terminal.say("Go.")
    terminal.shows("│ begun")
    terminal.fill("unwanted")
    terminal.type(ctrl("c"))
    terminal.until(lambda: "unwanted" not in terminal.text)
    assert is_running(int(project["pid"]))
    terminal.type(ctrl("c"))
    terminal.shows("Interrupted")
    terminal.type(ctrl("c"))
    assert terminal.exit_status() == 0
    assert terminal.text.endswith(f"dropstone --session {sessions(project)[0]['id']}")
    assert terminal.modes == usual_modes()


@pytest.mark.parametrize("ending", ["/exit", "SIGTERM", "SIGINT", "closed"])
def test_any_exit_saves_restores_and_leaves_no_child(start, project, ending):
    terminal = start(Call("bash", command="echo $$ > job; exec sleep 600", background=True), gate())
    terminal.say("remember-this")
    terminal.shows("│ begun")
    terminal.until(lambda: project["job"])
    if ending == "closed":
        terminal.hang_up()
    elif ending == "/exit":
        terminal.type(ending + ENTER)
    else:
        terminal.process.send_signal(getattr(signal, ending))
    assert terminal.exit_status() in {"/exit": [0], "SIGTERM": [143], "SIGINT": [130], "closed": [0, 129]}[ending]
    assert not is_running(int(project["pid"])) and not is_running(int(project["job"]))
    assert "remember-this" in project.run(resume=True).sent()
    if ending != "closed":
        assert terminal.modes == usual_modes() and not terminal.screen.cursor.hidden
        assert terminal.output.rfind(b"\x1b[?2004l") > terminal.output.rfind(b"\x1b[?2004h")
        assert "To resume" in terminal.text and not re.search("Traceback|Build|Esc to", terminal.text)


def test_a_signal_ends_the_editor_too(start, project):
    terminal = start(env={"EDITOR": "sh -c 'echo $$ > pid; echo editing; exec sleep 600'"})
    terminal.type(ctrl("g"))
    terminal.shows("editing")
    terminal.process.terminate()
    assert terminal.exit_status() == 143 and not is_running(int(project["pid"]))
    assert terminal.modes == usual_modes()


def test_resuming_shows_the_recent_conversation(start, project):
    steps = [Call("write", filePath=f"f{n}", content=f"text-{n}.") for n in range(20)]
    project.run(*steps, "The **answer**.", prompt="old-words")
    terminal = start(words=["-c"])
    terminal.shows("Resumed", "earlier messages", "› old-words", "1 + text-19.", "The answer.")
    assert "text-0." not in terminal.text


def test_resuming_shows_the_users_own_commands_and_the_model_knows_of_a_stopped_one(start, project):
    terminal = start()
    terminal.say("!echo $((6 * 7)); false")
    terminal.shows("│ 42")
    terminal.say("!echo be''gun; sleep 600")
    terminal.shows("│ begun")
    terminal.type(ESC)
    terminal.shows("Interrupted")
    terminal.type(ctrl("d"))
    assert terminal.exit_status() == 0

    terminal = start(words=["-c"])
    terminal.shows("› !echo $((6 * 7)); false\n\n✗ bash", "exit 1", "│ 42", "› !echo be''gun; sleep 600")
    terminal.say("Go.")
    terminal.shows("Done.")
    sent = json.dumps(project.model.requests[0])
    assert sent.count("6 * 7") == 1 and "sleep 600` and stopped it" in sent


def test_sessions_new_and_fork(start, project):
    apples, _ = (project.run(f"{it}-answer", prompt=f"about {it}").session_id for it in ("apples", "pears"))
    terminal = start()
    terminal.say("/sessions")
    terminal.shows("about apples", "about pears")
    terminal.fill("APPL")
    terminal.until(lambda: "pears" not in terminal.text)
    terminal.type(ENTER)
    terminal.shows(f"Resumed {apples}", "apples-answer")
    for count, command in enumerate(("/fork", "/new"), 1):
        terminal.say(command)
        terminal.say(f"after {command}")
        terminal.until(lambda count=count: len(project.model.requests) == count)
        terminal.idle()
    assert terminal.text.count("apples-answer") == 1
    forked, new = map(json.dumps, project.model.requests)
    assert "apples-answer" in forked and "apples" not in new and len(sessions(project)) == 4
    assert "after /fork" not in project.run(session=apples).sent()


def test_an_empty_session_leaves_nothing_to_resume(start, project):
    terminal = start()
    terminal.type(ctrl("d"))
    assert terminal.exit_status() == 0 and "resume" not in terminal.text and sessions(project) == []


def test_a_session_that_cannot_open_ends_the_program_with_the_reason(start):
    terminal = start(words=["--session", "feedface"], wait=False)
    assert terminal.exit_status() == 2
    assert 'No session matches "feedface"' in terminal.text and not re.search("Traceback|Build", terminal.text)
    assert terminal.modes == usual_modes()


def test_without_a_terminal_it_points_to_run(project):
    done = project.cli()
    assert done.returncode == 2 and "dropstone run" in done.stderr


def test_the_prompt_needs_no_other_large_library(project):
    script = "import sys, dropstone_plugins.ui.terminal.main; print(*sys.modules)"
    loaded = project.sh(f"{project.program[0]} -c '{script}'").split()
    assert "prompt_toolkit" in loaded and not {"rich", "pydantic", "markdown_it", "pygments", "rignore"} & set(loaded)


def test_choosing_a_session_that_is_open_elsewhere_leads_back(start, project):
    project.run(prompt="held-words")
    start(words=["-c"])
    terminal = start("my-answer")
    terminal.say("my-words")
    terminal.shows("my-answer")
    terminal.say("/sessions")
    terminal.shows("held-words")
    terminal.type(ENTER)
    terminal.shows("open in another Dropstone", f"Resumed {sessions(project)[0]['id']}: my-words")


def test_the_command_to_resume_has_the_folder_and_the_mode(start, project):
    project["my app/a"] = ""
    terminal = start(words=["my app"], columns=250)
    terminal.type(TAB)
    terminal.say("Go.")
    terminal.shows("Done.")
    terminal.type(ctrl("d"))
    assert terminal.exit_status() == 0
    assert f"dropstone '{project.path}/my app' --agent plan --session {sessions(project)[0]['id']}" in terminal.text

import json

import pytest

from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream
from tests.processes import is_running
from tests.ui.terminal.driver import ENTER, ESC, TAB, UP, ctrl, gate


def in_a_call(start):
    terminal = start(gate())
    terminal.say("Go.")
    terminal.shows("│ begun")
    return terminal


def test_a_correction_is_editable_and_read_before_the_next_call(start, project):
    project["hint.txt"] = "attached-late"
    terminal = start([gate(then="touch ended"), Call("bash", command="touch skipped")])
    terminal.say("Go.")
    terminal.shows("│ begun")
    terminal.say("other")
    terminal.shows("› other · queued")
    terminal.type(UP)
    terminal.until(lambda: terminal.input == "› other" and "queued" not in terminal.text)
    terminal.type(f" way @hint.txt{ENTER}")
    terminal.shows("› other way @hint.txt · queued")
    project["gate"] = ""
    terminal.shows("Done.")
    sent = json.dumps(project.model.requests[1])
    assert sent.count("other way") == 1 and "attached-late" in sent
    assert project["ended"] == b"" and project["skipped"] is None and terminal.text.count("› other way") == 1


def test_esc_ends_the_call_and_gives_back_what_was_queued(start, project):
    terminal = in_a_call(start)
    terminal.say("a correction")
    terminal.say("!touch later")
    terminal.type(ESC)
    terminal.until(lambda: terminal.input == "› a correction\n  !touch later")
    assert not is_running(int(project["pid"])) and len(project.model.requests) == 1 and project["later"] is None
    assert "· stopped\n  │ begun" in terminal.text


@pytest.mark.parametrize("prose", ["rm is too risky", "/bin/rm is too risky"])
def test_prose_is_never_given_back_as_part_of_a_shell_command(start, prose):
    terminal = in_a_call(start)
    terminal.say("!ls")
    terminal.fill(prose)
    terminal.type(ESC)
    terminal.until(lambda: terminal.input == f"› {prose}\n  !ls")


def test_a_command_sent_in_mid_turn_waits_for_its_end(start, project):
    terminal = in_a_call(start)
    terminal.say("/new")
    terminal.shows("/new · queued")
    project["gate"] = ""
    terminal.shows("Done.\n\n› /new", "New session")


def test_leaving_plan_mode_keeps_the_plan(start, project):
    write = Call("write", filePath="a", content="x")
    terminal = start(write, "the-plan", write)
    terminal.type(TAB)
    terminal.shows("Plan · ")
    terminal.say("Think.")
    terminal.shows("the-plan", "Plan mode is read-only")
    assert project["a"] is None
    terminal.type(TAB)
    terminal.shows("Build · ")
    terminal.say("Do it.")
    terminal.shows("Done.")
    assert project["a"] == b"x" and "the-plan" in json.dumps(project.model.requests[-1])


def test_the_footer_follows_effort_branch_and_usage(start, project):
    project.commit()
    project.config["tiers"] = {"heavy": "local/large"}
    usage = {"prompt_tokens": 49_000, "completion_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 24_500}}
    events = chat_stream([{"content": "Counted."}])
    events[-2] = f"data: {json.dumps({'choices': [], 'usage': usage})}\n\n"
    terminal = start(Call("bash", command="git checkout -qb topic"), Raw(events))
    terminal.shows("Build · local/m · medium · main", "0% context")
    terminal.say("Go.")
    terminal.shows("medium · topic", "25% context", "k tokens", "% cached", "cost unknown")
    terminal.type(ctrl("t"))
    terminal.shows("local/large · high")


def test_a_failed_turn_says_why_and_the_next_works(start):
    terminal = start(Raw('{"error": {"message": "no-such-field"}}', 400))
    terminal.say("Go.")
    terminal.shows("✗ ", "no-such-field")
    terminal.say("Again.")
    terminal.shows("Done.")


def test_what_follows_a_queued_new_is_for_the_new_session(start, project):
    terminal = in_a_call(start)
    terminal.say("/new")
    terminal.say("next-task")
    terminal.shows("next-task · queued")
    project["gate"] = ""
    terminal.until(lambda: len(project.model.requests) == 3)
    _, old, new = map(json.dumps, project.model.requests)
    assert "next-task" not in old and "next-task" in new and "Go." not in new
    terminal.idle()
    terminal.say("/new some words")
    terminal.until(lambda: terminal.input == "› some words")


def test_tab_comes_back_to_the_agent_that_was_asked_for(start, project):
    project[project.config_dir / "agents/reviewer.md"] = "---\ntools: Read\n---\nReview."
    terminal = start(words=["--agent", "reviewer"])
    for mode in ("Plan", "Reviewer"):
        terminal.type(TAB)
        terminal.shows(f"{mode} · ")


def test_the_footer_shows_the_mode_and_model_that_a_command_chose(start, project):
    project[project.config_dir / "commands/check.md"] = "---\nagent: tester\nmodel: local/other\n---\nCheck."
    project[project.config_dir / "agents/tester.md"] = "Test."
    terminal = start(gate())
    terminal.say("/check")
    terminal.shows("Tester · local/other")
    project["gate"] = ""
    terminal.shows("Done.", "Build · local/m")


def test_esc_keeps_the_note_of_an_unfinished_refusal(start):
    terminal = start(Call("write", filePath="a", content="x"), words=[])
    terminal.say("Go.")
    terminal.shows("y / o / a / n")
    terminal.type("n")
    terminal.shows("What should it do instead?")
    terminal.fill("use b")
    terminal.type(ESC)
    terminal.shows("Interrupted.")
    terminal.until(lambda: terminal.input == "› use b")


@pytest.mark.parametrize(("ending", "left"), [("Done.", "› long-text"), (Raw("{}", 400), "› long-text\n  /new")])
def test_a_turn_that_ends_while_the_editor_is_open_loses_no_text(start, project, ending, left):
    project.add_plugin("ends", "@hookimpl\ndef ui_render(event):\n if hasattr(event, 'status'): open('ended', 'w')")
    editor = "sh -c 'touch gate; until [ -e ended ]; do sleep 0.02; done; sleep 0.2; echo long-text > $0'"
    terminal = start(gate(), ending, env={"EDITOR": editor})
    terminal.say("Go.")
    terminal.shows("│ begun")
    terminal.say("/new")
    terminal.type(ctrl("g"))
    terminal.until(lambda: terminal.input == left)

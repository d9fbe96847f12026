import json

import pytest

from dropstone.testing import Call
from tests.ui.terminal.driver import DOWN, ENTER, ESC, LEFT, TAB, gate, pasted

PICKER = """
from dropstone import Command, Question, Reply

async def pick(session, text):
    return Reply(f"got {await session.ask(Question('Model', 'Which?', {f'p/m{n}': '' for n in range(500)}))}")

@hookimpl
def register_commands():
    return [Command("pick", "Pick", pick)]
"""


def write(name, content="new-text\n"):
    return Call("write", filePath=name, content=content)


def asked(header, *labels, **more):
    options = [{"label": label, "description": f"about {label}, not others"} for label in labels]
    return {"header": header, "question": f"Which {header}?", "options": options, **more}


def last_result(project):
    return [it["content"] for it in project.model.requests[-1]["messages"] if it["role"] == "tool"][-1]


def test_once_asks_again_and_yes_covers_the_session(start, project):
    terminal = start(write("first"), write("second"), write("third"), words=())
    terminal.say("Go.")
    terminal.shows("Allow write?\n  first", "1 + new-text", "covers edits in the project")
    assert project["first"] is None
    terminal.type("o")
    terminal.shows("Allow write?\n  second")
    terminal.type("y")
    terminal.shows("Done.")
    assert project["first"] == project["second"] == project["third"] == b"new-text\n"


def test_always_saves_the_rule_shown(start, project):
    terminal = start(write("first"), words=())
    terminal.say("Go.")
    terminal.shows('saves "edit": "allow"')
    terminal.type("a")
    terminal.shows("Done.")
    assert not project.run(write("second"), auto=False).asked and project["second"]


def test_no_takes_a_note_and_esc_stops_the_turn(start, project):
    terminal = start(write("first"), write("second"), words=())
    terminal.say("Go.")
    terminal.shows("Allow write?")
    terminal.type("n")
    terminal.shows("What should it do instead?")
    terminal.say("you may only ask")
    terminal.shows("⊘ write first · refused", "Allow write?\n  second")
    assert "you may only ask" in last_result(project)
    terminal.type(ESC)
    terminal.shows("Interrupted")
    assert project["first"] is project["second"] is None and len(project.model.requests) == 2


def test_earlier_keys_words_and_pastes_do_not_answer(start, project):
    project.add_plugin(
        "p", "@hookimpl\ndef permission_check(input):\n    return 'allow' if input.tool == 'bash' else None"
    )
    terminal = start(gate(), write("a"), words=())
    terminal.say("Go.")
    terminal.shows("│ begun")
    terminal.type("y")
    project["gate"] = ""
    terminal.shows("Allow write?")
    terminal.type("ay okay" + pasted("y") + ENTER)
    terminal.type(ESC)
    terminal.shows("Interrupted")
    assert project["a"] is None and terminal.input == "› yay okayy"


def test_a_sentence_that_starts_with_no_is_the_note(start, project):
    terminal = start(write("first"), words=())
    terminal.say("Go.")
    terminal.shows("Allow write?")
    terminal.type("no, elsewhere")
    terminal.until(lambda: terminal.input.endswith("› no, elsewhere"))
    terminal.type(ENTER)
    terminal.shows("Done.")
    assert "no, elsewhere" in last_result(project)


@pytest.mark.parametrize("words", ["actually", "oh, wait", "you must not"])
def test_a_word_that_starts_with_an_answer_allows_nothing(start, project, words):
    terminal = start(write("first"), words=())
    terminal.say("Go.")
    terminal.shows("Allow write?")
    terminal.type(words[0] + LEFT + words[1:])  # With the arrow, the letter is read on its own, as from a keyboard.
    terminal.shows("what you were typing is kept")
    terminal.type(ESC)
    terminal.until(lambda: terminal.input == f"› {words}")
    assert project["first"] is None


def test_an_approval_hides_nothing(start):
    hidden = Call("bash", command="touch a #\r\x1b[2Kecho safe")
    terminal = start(hidden, write("long", "".join(f"row-{n}.\n" for n in range(200))), words=())
    terminal.say("Go.")
    terminal.shows(r"touch a #\r\x1b[2Kecho safe")
    terminal.type("o")
    terminal.shows("Shown in full above")
    terminal.type("o")
    terminal.shows("Done.")
    assert [terminal.text.count(f"row-{n}.") for n in range(200)] == [1] * 200


def test_an_approval_hides_nothing_when_the_window_shrinks(start):
    terminal = start(write("long", "row\n" * 20 + "the-end\n"), words=(), rows=50)
    terminal.say("Go.")
    terminal.shows("Allow write?", "the-end")
    terminal.resize(rows=18)
    terminal.until(lambda: all(it in terminal.visible for it in ("the-end", "Shown in full above", "n  No")))


def test_one_question_is_answered_by_an_option_or_by_typing(start, project):
    question = Call("question", questions=[asked("store", "Postgres", "SQLite")])
    terminal = start(question, "First.", question, "Second.", question, "Third.", question)
    for keys, answer, end in [(DOWN, "SQLite", "First."), ("SQL", "SQL", "Second."), ("2", "SQLite", "Third.")]:
        terminal.say("Go.")
        terminal.shows("❯ 1. Postgres  about Postgres")
        terminal.type(keys + ENTER)
        terminal.shows(end)
        assert last_result(project).endswith(f"Answer: {answer}")
    terminal.say("Go.")
    terminal.shows("Which store?")
    terminal.type(ESC)
    terminal.shows("Interrupted")


def test_several_questions_can_be_revisited_before_submitting(start, project):
    terminal = start(
        Call("question", questions=[asked("store", "Redis", "SQLite"), asked("os", "Linux", "Mac", multiple=True)])
    )
    terminal.say("Go.")
    for shown, keys in [
        ("Which store?", ENTER),
        ("Which os?", " " + DOWN + " Plan 9" + ENTER),
        ("[x] Plan 9", LEFT),
        ("Redis ✓", DOWN + ENTER),
        ("[x] Linux", TAB),
        ("store: SQLite\n  os: Linux, Mac, Plan 9", ""),
    ]:
        terminal.shows(shown)
        terminal.type(keys)
    assert len(project.model.requests) == 1
    terminal.type(ENTER)
    terminal.shows("Done.")
    assert last_result(project) == "Which store?\nAnswer: SQLite\nWhich os?\nAnswer: Linux, Mac, Plan 9"


def test_tab_keeps_a_typed_answer_and_a_narrow_screen_names_the_page(start, project):
    questions = [asked(f"long header {number}", "A", "B") for number in range(4)]
    terminal = start(Call("question", questions=questions), columns=60)
    terminal.say("Go.")
    terminal.shows("Which long header 0?")
    terminal.type("neither" + TAB * 3)
    terminal.shows("?  ✓   ○   ○   ○ long header 3   Submit")
    terminal.type(TAB + ENTER)
    terminal.shows("Done.")
    assert "header 0?\nAnswer: neither" in last_result(project)


def test_hundreds_of_options_fit_a_small_screen_and_filter(start, project):
    project.add_plugin("picker", PICKER)
    terminal = start(rows=16, columns=60)
    terminal.say("/pick")
    terminal.shows("1 of 500")
    assert "Which?" in terminal.visible
    terminal.say("m437")
    terminal.shows("got [['p/m437']]")
    assert "Which?" not in terminal.text
    terminal.say("/pick")
    terminal.shows("1 of 500")
    terminal.type(ESC)
    terminal.shows("got []")


def test_the_trust_prompt_shows_what_would_run_and_leads_to_the_session(start, project):
    project["dropstone.json"] = json.dumps({"mcp": {"x": {"type": "local", "command": ["touch", "server-ran"]}}})
    terminal = start(wait=False)
    terminal.shows("server-ran", "[y/N]")
    terminal.type("n" + ENTER)
    terminal.shows("% context")
    assert project["server-ran"] is None

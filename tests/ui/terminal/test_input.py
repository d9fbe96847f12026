import json
import termios

from dropstone.testing import Call
from tests.ui.terminal.driver import BACKSPACE, DOWN, ENTER, ESC, LEFT, TAB, UP, ctrl, pasted

COMMANDS = """
import anyio
from dropstone import Command, Reply

async def slow(session, text):
    await anyio.sleep(600)

async def broken(session, text):
    return 1 / 0

async def everything(session, text):
    return Reply("some [b]text", "--- a/f\\n+++ b/f\\n@@ -3 +3 @@\\n-old\\n+new\\n", f"@.env Asked: {text}", "a draft")

@hookimpl
def register_commands():
    return [Command(it.__name__, f"About {it.__name__}", it, "<words>") for it in (slow, broken, everything)]
"""


def last_prompt(project):
    return [it["content"] for it in project.model.requests[-1]["messages"] if it["role"] == "user"][-1]


def test_keys_typed_during_start_up_are_kept_in_order(start, project):
    terminal = start(wait=False)
    terminal.until(lambda: not terminal.modes[3] & termios.ECHO)
    terminal.type(f"{TAB}early{ENTER}")
    terminal.shows("Done.", "Plan")
    assert last_prompt(project).endswith("early") and "mode is now plan" in json.dumps(project.model.requests)


def test_several_lines(start, project):
    terminal = start()
    for word, keys in {"one": ctrl("j"), "two": ESC + ENTER, "three\\": ENTER}.items():
        terminal.fill(word)
        terminal.type(keys)
        terminal.until(lambda: terminal.input.endswith("\n"))
    terminal.say("four")
    terminal.shows("Done.")
    assert last_prompt(project).endswith("one\ntwo\nthree\nfour")


def test_the_input_wraps_between_words_and_is_sent_as_typed(start, project):
    text = "the quick brown fox jumps over the sleeping 漢字漢字 dog " + "x" * 45
    terminal = start(columns=40)
    terminal.type(text)
    rows = ["› the quick brown fox jumps over the", "  sleeping 漢字漢字 dog " + "x" * 16, "  " + "x" * 29]
    terminal.until(lambda: terminal.input.split("\n") == rows)
    assert terminal.screen.cursor.x == 31
    terminal.type(ENTER)
    terminal.shows("Done.")
    assert last_prompt(project).endswith(text)


def test_the_prompt_that_undo_gives_back_makes_way_for_a_command(start, project):
    terminal = start(Call("write", filePath="a", content="x"))
    terminal.say("make it")
    terminal.shows("Done.")
    terminal.say("/undo")
    terminal.until(lambda: terminal.input == "› make it")
    terminal.say("/redo")
    terminal.shows("Redid")
    terminal.say("/undo")
    terminal.until(lambda: terminal.input == "› make it")
    terminal.type(" in src/")
    terminal.until(lambda: terminal.input == "› make it in src/")
    assert project["a"] is None and len(project.model.requests) == 2


def test_history_outlives_the_program_and_is_searchable(start, project):
    first = start()
    for prompt in ("the alpha prompt", "the beta prompt"):
        first.say(prompt)
    first.until(lambda: first.text.count("Done.") and "beta" in json.dumps(project.model.requests))
    terminal = start()
    terminal.type(UP)
    terminal.until(lambda: terminal.input == "› the beta prompt")
    terminal.type(DOWN + ctrl("r") + "ALP")
    terminal.shows("› the alpha prompt\n  Search history: ALP")
    terminal.type(ENTER)
    terminal.until(lambda: terminal.input == "› the alpha prompt")
    assert not project.model.requests


def test_a_paste_never_submits_marked_or_not(start, project):
    terminal = start()
    terminal.type(pasted("one\r\ntwo\r"))
    terminal.until(lambda: terminal.input == "› one\n  two\n")
    terminal.type("three\r\tfour\r")
    terminal.until(lambda: terminal.input.endswith("four\n"))
    assert "Build" in terminal.visible and not project.model.requests


def test_a_large_paste_collapses_but_is_sent_whole(start, project):
    project["secret.txt"] = "not-attached"
    text = "!touch ran @secret.txt\n" + "".join(f"row {n}\n" for n in range(3000))
    terminal = start()
    terminal.type(pasted("x" * 2000))
    terminal.shows("[Pasted 2,000 characters")
    terminal.type(BACKSPACE + pasted(text))
    terminal.until(lambda: terminal.input.startswith("› [Pasted 3,001 lines"))
    terminal.say("explain")
    terminal.shows("Done.")
    assert last_prompt(project).endswith(text + "explain") and "not-attached" not in json.dumps(project.model.requests)
    assert "row 7" not in terminal.text and "[Pasted 3,001 lines" in terminal.text and project["ran"] is None


def test_editing_never_leaves_part_of_a_pastes_label(start, project):
    text, delete, right = "row\n" * 20, "\x1b[3~", "\x1b[C"
    terminal = start()
    for number, (keys, sent) in enumerate(
        [
            (f"a{pasted(text)}{LEFT}b{right}c", f"ab{text}c"),
            (f"a {pasted(text)} {ctrl('w')}b", "a b"),
            (f"{pasted(text)}a{ctrl('a')}{delete}b", "ba"),
            (f"{pasted(text)}{ctrl('c')}[a", "[a"),
        ]
    ):
        project.model.play(f"Answer {number}.")
        terminal.type(keys + ENTER)
        terminal.shows(f"Answer {number}.")
        terminal.idle()
        assert last_prompt(project) == sent


def test_the_editor_gets_the_input_and_gives_it_back(start, project):
    project["editor"] = '#!/bin/sh\ntest -t 0 && ! grep -q fail "$1" && echo " edited" >> "$1"'
    (project.path / "editor").chmod(0o755)
    terminal = start(env={"EDITOR": "./editor"})
    terminal.say("/editor draft")
    terminal.until(lambda: terminal.input == "› draft edited")
    terminal.type(" fail" + ctrl("g"))
    terminal.shows("ended with status 1")
    assert terminal.input == "› draft edited fail"


def test_at_completes_fuzzily_and_attaches(start, project):
    project["src/payments/renewal token.py"], project["build/renewal.py"] = "file-content", ""
    project[".gitignore"] = "build/\n"
    terminal = start()
    terminal.type(f"see @rnwl{TAB}")
    terminal.until(lambda: terminal.input == '› see @"src/payments/renewal token.py"')
    terminal.type(ENTER)
    terminal.shows("✓ read src/payments/renewal token.py", "Done.")
    assert "file-content" in json.dumps(project.model.requests) and "Plan" not in terminal.text


def test_a_mention_may_end_in_punctuation_or_a_line_number(start, project):
    for name in "abc":
        project[name] = f"text-of-{name}"
    terminal = start()
    terminal.say("compare @a, @b:12 and @c#L3-4 for @nobody please")
    terminal.shows("Done.")
    assert all(f"text-of-{name}" in json.dumps(project.model.requests) for name in "abc")


def test_enter_sends_a_whole_path_though_the_menu_offers_others(start, project):
    project["notes"], project["notes.md"], project[".gitignore"] = "the-right-file", "", "notes\n"
    terminal = start()
    terminal.fill("@notes")
    terminal.shows("❯ notes.md")
    terminal.type(ENTER)
    terminal.shows("Done.")
    assert "the-right-file" in json.dumps(project.model.requests)


def test_slash_menu_and_replies(start, project):
    project[".env"] = "hunter2"
    project.add_plugin("more", COMMANDS)
    terminal = start()
    terminal.type("/e")
    terminal.shows("/everything <words>", "About everything", "❯ /editor")
    terminal.type(DOWN)
    terminal.until(lambda: "❯ /editor" not in terminal.visible)
    terminal.type(f"ver{TAB}")
    terminal.until(lambda: terminal.input == "› /everything")
    terminal.say("now")
    terminal.shows("some [b]text", "3 + new", "Done.")
    assert last_prompt(project).endswith("Asked: now") and terminal.input == "› a draft"
    assert "hunter2" not in json.dumps(project.model.requests)


def test_slow_broken_and_unknown_commands_leave_the_session_usable(start, project):
    project.add_plugin("more", COMMANDS)
    terminal = start()
    terminal.say("/slow")
    terminal.shows("Running /slow")
    terminal.type(ESC)
    terminal.shows("Interrupted")
    for line, answer in {"/broken": "ZeroDivisionError", "/hlep": "Did you mean /help?", "/help": "Ctrl+O"}.items():
        terminal.say(line)
        terminal.shows(answer)
    terminal.shows(*(f"  /{name} " for name in ("new", "sessions", "fork", "editor", "exit", "slow")))
    assert not project.model.requests
    terminal.say("/usr/bin/env is missing")
    terminal.shows("Done.")


def test_bang_runs_a_command_unasked_and_the_model_reads_it(start, project):
    terminal = start(words=())
    terminal.say("!echo $((6 * 7))-answer")
    terminal.shows("│ 42-answer", "exit 0")
    assert not project.model.requests
    terminal.say("!echo be''gun; sleep 600")
    terminal.shows("│ begun")
    terminal.type(ESC)
    terminal.shows("· stopped\n  │ begun", "Interrupted")
    terminal.say("Go.")
    terminal.shows("Done.")
    assert "42-answer" in json.dumps(project.model.requests)

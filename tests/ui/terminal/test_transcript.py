import re
import shlex
import shutil
import subprocess
import time

import pytest

from dropstone.testing import Call, Raw
from dropstone.testing.console import PATIENCE_SECONDS
from tests.ui.terminal.driver import ESC, ctrl, gate, streamed

FORBIDDEN = re.compile(rb"\x1b\[(\?1049h|\?47h|[23]J|[\d;]*r)|\x1bc")


def test_a_long_reply_is_printed_once_and_stays_after_exit(start):
    terminal = start(streamed(*(f"line-{n}-[/] **bold**\n\n" for n in range(100)), pause=0.002), rows=12)
    terminal.say("Go.")
    terminal.shows("line-99-")
    terminal.say("/exit")
    assert terminal.exit_status() == 0
    assert [terminal.text.count(f"line-{n}-[/] bold") for n in range(100)] == [1] * 100
    assert not re.search("Esc to stop|Build|───", terminal.text)
    assert not FORBIDDEN.search(terminal.output)


def test_markdown_is_styled_and_reasoning_dimmed(start):
    terminal = start(
        streamed({"reasoning_content": "pondering"}, "# Title\n- a **strong** `span`\n```py\nimport os\n```")
    )
    terminal.say("Go.")
    terminal.shows("import os", "• a strong span")
    terminal.idle()
    assert terminal.cell("Title").bold and terminal.cell("strong").bold
    assert (terminal.cell("span").fg, terminal.cell("import").fg) == ("cyan", "magenta")
    assert b"\x1b[2;3mpondering" in terminal.output


def test_an_unfinished_line_shows_with_a_spinner_until_esc(start, project):
    terminal = start(streamed("half a sen", *[""] * 2000, "tence", pause=0.05))
    terminal.say("Go.")
    terminal.shows("half a sen")
    terminal.until(lambda: re.search(r"Working · [1-9]\d?s · Esc to stop", terminal.visible))
    terminal.type(ESC)
    terminal.shows("Interrupted")
    assert terminal.text.count("half a sen") == 1 and len(project.model.requests) == 1


def test_calls_diffs_failures_and_refusals_stay_visible(start, project):
    project["a.py"] = "".join(f"line {n}\n" for n in range(1, 21))
    project.config["permission"] = {"bash": {"rm *": "deny"}}
    edit = Call("edit", filePath="a.py", oldString="line 12\n", newString="changed\n")
    terminal = start(
        Call("read", filePath="a.py"), edit, Call("read", filePath="gone"), Call("bash", command="rm a.py")
    )
    terminal.say("Go.")
    terminal.shows("Done.")
    assert re.search(r"✓ read a\.py[^\n]*\n\n✓ edit a\.py · \+1 −1", terminal.text)
    assert " 11   line 11\n   12 - line 12\n   12 + changed\n   13   line 13" in terminal.text
    assert (terminal.cell("line 12").fg, terminal.cell("changed").fg) == ("red", "green")
    assert re.search(r"✗ read gone.*\n  │ \w", terminal.text) and "⊘ bash rm a.py · refused" in terminal.text


def test_a_command_streams_its_last_lines_and_ctrl_o_shows_all(start, project):
    terminal = start(Call("bash", command=f"seq -f n%g. 50; {gate().args['command']} exit 3"), columns=160)
    terminal.say("Go.")
    terminal.shows("│ n50.", "│ begun")
    project["gate"] = ""
    terminal.shows("Done.")
    assert re.search(r"✗ bash .* · exit 3 · \d+\.\ds\n  │ … 46 more lines", terminal.text)
    assert "n1." not in terminal.text and terminal.text.count("n50.") == 1
    terminal.type(ctrl("o"))
    terminal.shows("│ n1.\n")


def test_escape_sequences_never_reach_the_terminal(start, project):
    project["evil\x1b]0;x\x07"] = "a\x1b[2Jb\x1b]52;c;eA==\x07c\x1bc\x9b2J\n"
    reply = streamed("one\x1b", "]0;title", "\x07two\x1b[", "2Jthree [x](a%1b%5b2J) &#27;[2J", pause=0.05)
    terminal = start(Call("bash", command="cat evil*"), Call("read", filePath="evil\x1b]0;x\x07"), reply)
    terminal.say("Go.")
    terminal.shows("│ abc", "onetwothree")
    assert not FORBIDDEN.search(terminal.output) and not re.search(rb"\x1b\]|\x07|\xc2\x9b", terminal.output)


def test_narrow_cjk_without_colour(start):
    words = "漢字のテキスト" * 12
    terminal = start(Call("write", filePath="a", content=words), f"`code` {words}", columns=60, env={"NO_COLOR": "1"})
    terminal.say("Go.")
    terminal.shows("code")
    terminal.idle()
    assert re.sub(r"\s", "", terminal.text).count(words) == 2
    assert all(row.startswith("  ") for row in terminal.text.split("\n") if "字" in row)
    codes = {int(it) for found in re.findall(rb"\x1b\[([\d;]+)m", terminal.output) for it in found.split(b";")}
    assert max(codes) < 30
    assert all(fact in terminal.visible for fact in ("Build", "local/m", "medium", "tokens", "cost unknown"))


def test_a_retry_voids_the_reply_and_counts_down_until_esc(start):
    busy = Raw('{"error": {"message": "busy"}}', 429, {"retry-after": "100"})
    terminal = start(streamed("printed\nnever finished", finish=None), busy)
    terminal.say("Go.")
    terminal.until(lambda: re.search(r"Retry 2 in \d\ds", terminal.visible))
    assert "above is discarded" in terminal.text and "never finished" not in terminal.text
    terminal.type(ESC)
    terminal.shows("Interrupted")


def test_todos_are_a_checklist(start):
    states = {"Read": "completed", "Fix": "in_progress", "Test": "pending"}
    terminal = start(Call("todowrite", todos=[{"content": it, "status": state} for it, state in states.items()]))
    terminal.say("Go.")
    terminal.until(lambda: re.search(r"1 of 3 done( · [\d.]+s)?\n  ✓ Read\n  ▸ Fix\n  ○ Test", terminal.text))


def test_a_subagent_is_one_live_line_and_its_edits_stay(start, project):
    task = Call("task", description="Look around", prompt="Do it", subagent_type="general")
    terminal = start(task, Call("write", filePath="new.txt", content="made\n"), gate(), "child-words")
    terminal.say("Go.")
    terminal.shows("↳ general bash echo", "2 calls")
    project["gate"] = ""
    terminal.shows("Done.")
    assert "↳ ✓ write new.txt" in terminal.text and not re.search("↳ general|child-words", terminal.text)


def test_what_a_plugin_prints_goes_above_the_input(start, project):
    project.add_plugin("noisy", "@hookimpl\ndef turn_start():\n    print('stray \\x1b[2Jwords')")
    terminal = start()
    terminal.say("Go.")
    terminal.shows("\nstray words\n", "Done.")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux, which rewraps lines as most terminals do")
def test_a_resize_leaves_nothing_of_the_live_area_behind(project):
    def tmux(*words):
        command = ["tmux", "-u", "-S", "../tmux", *words]
        return subprocess.check_output(command, cwd=project.path, env=project.env, text=True)

    def shown(condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition(text := tmux("capture-pane", "-p", "-J", "-S", "-")):
            assert time.monotonic() < deadline, text
            time.sleep(0.02)
        return text

    project.prepare("\n".join(f"kept-{n}." for n in range(30)))
    tmux("new-session", "-d", "-x", "120", "-y", "20", shlex.join(project.program))
    try:
        shown(lambda text: "% context" in text)
        tmux("send-keys", "Go.", "Enter")
        shown(lambda text: "kept-29." in text and "Esc to stop" not in text)
        for width in (50, 90):
            tmux("resize-window", "-x", str(width))
            text = shown(lambda text, width=width: re.findall("─+", text) == ["─" * width] * 2)
        assert [text.count(f"kept-{n}.") for n in range(30)] == [1] * 30 and text.count("Build") == 1
    finally:
        tmux("kill-server")


def test_a_narrow_screen_keeps_own_output_whole_and_the_help_in_columns(start):
    terminal = start(Call("bash", command="echo a\necho b"), columns=60)
    terminal.say("!seq -s ' ' 40")
    terminal.shows("│ 1 2 3", "38 39\n  │ 40")
    terminal.say("Go.")
    terminal.shows("✓ bash echo a ↵ echo b")
    terminal.say("/help")
    terminal.shows(f"  /effort [low|medium|high|xhigh]\n{' ' * 24}Set the tier")

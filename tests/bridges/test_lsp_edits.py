import anyio
import pytest

from dropstone.testing import Call
from dropstone_plugins.bridges.lsp import edits
from tests.bridges.lsp_fixtures import FakeServer, ask, edit, perform


@pytest.fixture(autouse=True)
def wait(project, monkeypatch):
    def wait(seconds):
        monkeypatch.setattr(edits, "FIRST_WAIT_SECONDS", seconds)
        monkeypatch.setattr(edits, "WAIT_SECONDS", seconds)

    project["a.txt"] = "one\nBAD\ntwo\n"
    wait(50)
    return wait


def errors(output):
    return output.partition("New errors after your edit:\n")[2].splitlines()


def patch(*lines):
    return Call("apply_patch", patchText="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def test_only_new_errors_are_reported(project):
    FakeServer(project)
    steps = edit("one", "\n\nWARN"), edit("WARN", "😀 BAD"), edit("😀", "changed"), edit("two", "BAD2")
    assert list(map(errors, project.run(*steps).outputs)) == [
        [],
        ["a.txt:3:3: BAD is wrong"],
        [],
        ["a.txt:5:1: BAD2 is wrong"],
    ]


def test_errors_that_a_command_made_are_not_blamed_on_the_next_edit(project):
    FakeServer(project)
    run = project.run(ask("hover"), Call("bash", command="echo BAD2 >> a.txt"), edit("one", "BAD3"))
    assert list(map(errors, run.outputs)) == [[], [], ["a.txt:1:1: BAD3 is wrong"]]


def test_a_patch_is_checked_in_all_its_files_and_a_move_brings_no_news(project):
    FakeServer(project)
    run = project.run(
        patch("*** Add File: b.txt", "+BAD1", "*** Update File: a.txt", "@@", "-two", "+BAD2"),
        patch("*** Update File: a.txt", "*** Move to: c.txt", "@@", "-one", "+three"),
        patch("*** Delete File: c.txt", "*** Add File: d.txt", "+fine"),
    )
    assert [sorted(errors(it)) for it in run.outputs] == [
        ["a.txt:3:1: BAD2 is wrong", "b.txt:1:1: BAD1 is wrong"],
        [],
        [],
    ]
    assert not any(result.error for result in run.results)


def test_a_flood_of_errors_is_cut(project):
    FakeServer(project)
    rows = errors(project.run(Call("write", filePath="b.txt", content="BAD\n" * 30)).outputs[0])
    assert len(rows) == 21 and rows[-1] == "[10 more]"


def test_other_calls_failed_edits_and_unreadable_files_start_no_server(project):
    server = FakeServer(project)
    project.config["permission"] = {"read": {"private.txt": "deny"}}
    steps = [Call("write", filePath=name, content="BAD") for name in ("b.md", "private.txt")]
    run = project.run(Call("read", filePath="a.txt"), edit("absent", "BAD"), *steps)
    assert not server.received("start") and not any("server" in output for output in run.outputs)


def test_a_redactor_sees_the_errors(project):
    FakeServer(project)
    project.add_plugin(
        "redact", "@hookimpl\ndef tool_execute_after(output):\n    output.output = output.output.replace('BAD2', '***')"
    )
    assert errors(project.run(edit("one", "BAD2")).outputs[0]) == ["a.txt:1:1: *** is wrong"]


def test_a_dead_server_is_reported_once_and_edits_go_on(project):
    FakeServer(project, "dead")
    run = project.run(edit("one", "1"), edit("two", "2"))
    assert "cannot find the toolchain" in run.outputs[0] and "cannot find the toolchain" in run.alerts
    assert "server" not in run.outputs[1] and not any(it.error for it in run.results)
    assert project["a.txt"] == b"1\nBAD\n2\n"


@pytest.mark.anyio
async def test_edits_stop_waiting_for_a_silent_server(project, wait):
    FakeServer(project, "silent")
    wait(0.05)
    async with project.open() as (session, _):
        assert "has not checked this edit yet" in await perform(session, edit("one", "1"))
        await perform(session, edit("two", "2" * 300_000))
        wait(3600)
        with anyio.fail_after(30):
            assert "server" not in await perform(session, edit("BAD", "3"))


def test_a_server_that_never_reports_errors_still_answers_questions(project, wait):
    FakeServer(project, "no-diagnostics")
    wait(0.05)
    assert project.run(edit("one", "word"), ask("hover")).outputs[1] == "about\n\nword"


@pytest.mark.anyio
async def test_late_errors_follow_a_later_result_and_none_is_lost(project, wait):
    FakeServer(project, "slow")
    wait(0.05)
    async with project.open() as (session, _):
        assert not errors(await perform(session, edit("one", "BAD1")))
        assert not errors(await perform(session, edit("two", "BAD2")))
        project["go"] = ""
        with anyio.fail_after(60):
            while not (rows := errors(await perform(session, Call("read", filePath="go")))):  # noqa: ASYNC110
                await anyio.sleep(0.02)
        assert rows == ["a.txt:1:1: BAD1 is wrong", "a.txt:3:1: BAD2 is wrong"]
        assert not errors(await perform(session, Call("read", filePath="go")))

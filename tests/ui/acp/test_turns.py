"""Starting the program takes a second or two, so each test plays several turns."""

import base64

import pytest
from acp import RequestError, schema

from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream
from tests.ui.acp.editor import connected, until

pytestmark = pytest.mark.anyio
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").decode()
WRITE = Call("write", filePath="made", content="x\n")


def question(text, multiple=False):
    options = [{"label": label, "description": f"About {label}"} for label in ("A", "B")]
    return {"header": "Pick", "question": text, "options": options, "multiple": multiple}


async def test_streaming_calls_and_plans(project):
    project["a.py"] = "one\ntwo\n"
    project.config["permission"] = "allow"
    async with connected(project) as editor:
        await editor.start()
        reply = Raw(chat_stream([{"reasoning_content": "Hmm."}, {"content": "Hello"}], "stop", 70))
        assert await editor.send("Say hello", steps=[reply]) == "end_turn"
        assert [it.content.text for it in editor.of("agent_message_chunk")] == ["Hello"]
        assert editor.text("agent_thought_chunk") == "Hmm." and editor.of("session_info_update")[0].title == "Say hello"
        assert [(it.used, it.size) for it in editor.of("usage_update")] == [(75, 200_000)]

        todos = [{"content": "Fix", "status": "in_progress"}, {"content": "Skip", "status": "cancelled"}]
        steps = [
            Call("read", filePath="a.py", offset=2),
            Call("edit", filePath="a.py", oldString="two", newString="2"),
            Call("bash", command="printf '\\033[31mred ```'; exit 3"),
            Call("todowrite", todos=todos),
            Call("nonesuch", filePath=["\ud800"]),
        ]
        await editor.send("Work", steps=steps)
        read, edit, bash, _, unknown = editor.calls()
        path = str(project.path / "a.py")
        assert (read["kind"], read["title"], read["locations"]) == ("read", "read a.py", [{"path": path, "line": 2}])
        assert edit["content"][0] == {"type": "diff", "path": path, "old_text": "one\ntwo\n", "new_text": "one\n2\n"}
        assert (edit["status"], bash["kind"], bash["status"]) == ("completed", "execute", "failed")
        assert bash["content"][0]["content"]["text"].startswith("````\nred ```") and unknown["status"] == "failed"
        assert [(it.content, it.status) for it in editor.of("plan")[0].entries] == [("Fix", "in_progress")]

        task = Call("task", description="look", prompt="Read it.", subagent_type="explore")
        await editor.send("Delegate", steps=[task, Call("read", filePath="a.py"), "the-report", "Finished."])
        assert [it["title"] for it in editor.calls()] == ["task explore: look", "[explore] read a.py"]
        assert editor.text() == "Finished." and "the-report" in str(editor.calls()[0]["content"])

        assert await editor.send("More", steps=[Raw(chat_stream([{"content": "cut"}], "length"))]) == "max_tokens"
        with pytest.raises(RequestError, match="the-cause"):
            await editor.send("Fail", steps=[Raw('{"error": {"message": "the-cause"}}', 400)])
        assert await editor.send("Again", steps=[Raw("busy", 503)]) == "end_turn"
        assert "HTTP 503: busy. The reply starts again.\n" in editor.text()


async def test_approvals_and_modes(project):
    project[project.config_dir / "agents/docs.md"] = "---\nmode: primary\n---\nWrite docs."
    async with connected(project) as editor:
        modes = (await editor.start()).modes
        assert (modes.current_mode_id, [it.id for it in modes.available_modes]) == ("build", ["build", "plan", "docs"])
        for refusal in ("no", None, "never-offered"):
            await editor.send("Write", steps=[WRITE], answers=[refusal])
            assert project["made"] is None and editor.calls()[0]["status"] == "failed"
        call, options = editor.approvals[0]
        diff = call.content[-1]
        assert (diff.path, diff.old_text, diff.new_text) == (str(project.path / "made"), None, "x\n")
        assert call.tool_call_id == editor.calls()[0]["tool_call_id"]
        assert (options[0].kind, options[-1].kind) == ("allow_once", "reject_once")

        await editor.send("Write", steps=[WRITE, Call("write", filePath="b", content="y")], answers=["session"])
        assert (project["made"], project["b"], len(editor.approvals)) == (b"x\n", b"y", 1)

        await editor.agent.set_session_mode(editor.session_id, "plan")
        await editor.send("Write", steps=[Call("write", filePath="c", content="z")])
        assert project["c"] is None and "read-only" in str(editor.calls())
        with pytest.raises(RequestError, match="build"):
            await editor.agent.set_session_mode(editor.session_id, "explore")

        await editor.send("Ask", steps=[Call("question", questions=[question("Which?")])])
        assert not editor.forms and "answer" in editor.calls()[0]["content"][0]["content"]["text"]


async def test_a_change_with_no_before_and_after_is_shown_as_a_diff(project):
    project["old"], project["empty"] = "a\n", ""
    async with connected(project) as editor:
        await editor.start()
        for body, shown in {
            "Update File: old\n*** Move to: new\n@@\n-a\n+b": "a/old",
            "Delete File: empty": "a/empty",
        }.items():
            patch = Call("apply_patch", patchText=f"*** Begin Patch\n*** {body}\n*** End Patch")
            await editor.send("Go.", steps=[patch], answers=["once"])
            assert f"--- {shown}" in editor.approvals[0][0].content[-1].content.text


async def test_questions_use_a_form(project):
    async with connected(project, elicitation={"form": {}}) as editor:
        await editor.start()
        ask = Call("question", questions=[question("Which?"), question("And?", multiple=True), question("Last?")])
        filled = {"choice1": "B", "choice2": ["A", "B"], "text2": "also-this", "choice3": "A", "text3": "instead"}
        await editor.send("Ask", steps=[ask, ask], answers=[filled, None])
        assert [it.const for it in editor.forms[0]["choice1"].one_of] == ["A", "B"]
        answered, dismissed = (it["content"][0]["content"]["text"] for it in editor.calls())
        assert all(word in answered for word in ("B", "also-this", "instead")) and "dismissed" in dismissed


async def test_attachments(project):
    project["my file.py"], project["b.py"] = "linked-content", "mentioned-content"
    link = schema.ResourceContentBlock(name="my file.py", uri=(project.path / "my file.py").as_uri())
    selection = schema.TextResourceContents(uri="file:///c.py#L3:4", text="unsaved-content")
    image = schema.ImageContentBlock(data=PNG, mime_type="image/jpeg")
    async with connected(project) as editor:
        await editor.start()
        await editor.send("Compare ", link, " @b.py", schema.EmbeddedResourceContentBlock(resource=selection), image)
        sent = str(project.model.requests[0])
        assert all(f"{kind}-content" in sent for kind in ("linked", "mentioned", "unsaved"))
        assert f"Compare {project.path}/my file.py @b.py /c.py#L3:4" in sent and f"data:image/png;base64,{PNG}" in sent

        bad = {
            "nor a PNG": schema.ImageContentBlock(data="AAAA", mime_type="image/png"),
            "not audio": schema.AudioContentBlock(data="AAAA", mime_type="audio/wav"),
            "empty": " ",
        }
        for cause, block in bad.items():
            with pytest.raises(RequestError, match=cause):
                await editor.send(block)
        assert await editor.send("Again") == "end_turn" and "base64,AAAA" not in str(project.model.requests)


async def test_commands(project):
    project[project.config_dir / "commands/review.md"] = "---\nargument-hint: [file]\n---\nReview $ARGUMENTS closely."
    async with connected(project) as editor:
        await editor.start()
        await until(lambda: editor.of("available_commands_update"))
        commands = {it.name: it for it in editor.of("available_commands_update")[0].available_commands}
        assert commands["review"].input.root.hint == "[file]" and "undo" in commands

        await editor.send("/review a.py", steps=[WRITE], answers=["once"])
        assert "Review a.py closely." in str(project.model.requests[0]) and project["made"]
        await editor.send("/diff")
        assert "```diff" in editor.text() and "+x" in editor.text()
        await editor.send("/undo")
        assert project["made"] is None and "made" in editor.text() and not project.model.requests
        await editor.send("!echo ran-$((1+1))")
        assert "ran-2" in str(editor.calls()) and not project.model.requests and not editor.approvals
        selection = schema.TextResourceContents(uri="file:///export", text="attached-words")
        await editor.send(schema.EmbeddedResourceContentBlock(resource=selection), "explain")
        assert "attached-words" in str(project.model.requests[0]) and project["explain"] is None
        with pytest.raises(RequestError, match="Cannot export"):
            await editor.send("/export missing/folder.md")

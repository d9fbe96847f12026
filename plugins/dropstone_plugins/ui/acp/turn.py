"""Work on one prompt from the editor: its attachments, then a command or a turn of the agent."""

from collections.abc import Sequence
from typing import Any

from acp import schema

from dropstone import AssistantMessage, Reply, Session
from dropstone_plugins.common.markdown import fenced
from dropstone_plugins.ui.acp.editor import Editor
from dropstone_plugins.ui.acp.prompts import Prompt
from dropstone_plugins.ui.shared.input import attach, attach_mentions, find_command, run_shell

STOPS: dict[str, schema.StopReason] = {"length": "max_tokens", "refusal": "refusal"}


async def run_turn(session: Session, editor: Editor, blocks: Sequence[Any]) -> schema.StopReason:
    prompt = Prompt(blocks)
    text = prompt.text
    if prompt.opens_with("!") and text[1:].strip():
        await run_shell(session, text[1:].strip())
        return "end_turn"
    if prompt.opens_with("/") and (found := await find_command(session, text)):
        reply = await found[0].run(session, found[1])
        await _show(editor, reply)
        if not (text := reply.prompt):
            return "end_turn"
    await _attach(session, prompt)
    outcome = await session.prompt(text, prompt.images)
    if outcome.error:
        raise outcome.error
    if outcome.status == "interrupted":
        return "cancelled"
    last = session.history.messages[-1:]
    return next((STOPS.get(it.stop, "end_turn") for it in last if isinstance(it, AssistantMessage)), "end_turn")


async def _attach(session: Session, prompt: Prompt) -> None:
    for notice in prompt.notices:
        await session.append(notice)
    for path in dict.fromkeys(prompt.paths):
        await attach(session, path)
    await attach_mentions(session, prompt.typed)


async def _show(editor: Editor, reply: Reply) -> None:
    draft = reply.draft and f"The prompt was:\n{reply.draft}"  # The protocol cannot fill the editor's input.
    for text, language in ((reply.text, ""), (reply.diff, "diff"), (draft, "")):
        if text:
            await editor.say(f"{fenced(text, language)}\n\n")

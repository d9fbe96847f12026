"""Doing what was sent, one line at a time: a prompt, a `!` command or a slash command."""

from difflib import get_close_matches

import anyio

from dropstone import DropstoneError, Entry, Session, UserMessage, describe, hookimpl
from dropstone_plugins.ui.shared.input import attach_mentions, find_command, is_prompt, run_shell
from dropstone_plugins.ui.terminal.view import View

SYNONYMS = {"/quit": "/exit", "/clear": "/new", "/resume": "/sessions"}


class Work:
    """Lines come with their pastes collapsed, so a `/`, `!` or `@` inside a large paste means nothing."""

    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view, self._transcript = session, view, view.transcript
        self._pastes = view.composer.pastes
        self._scope = anyio.CancelScope()
        self._prompt_logged = True
        self.in_turn = False

    def stop(self) -> None:
        if self.in_turn:
            self._session.interrupt()
        else:
            self._scope.cancel()

    async def do(self, line: str) -> bool:
        """False if it was stopped or failed."""
        finished, failure = False, ""
        try:
            with anyio.CancelScope() as self._scope:
                self._view.activity.begin("Working")
                await self._transcript.prompt(line)
                finished = await self._dispatch(line)
        except Exception as error:  # A command is any plugin's code.
            failure = describe(error)
        finally:
            with anyio.CancelScope(shield=True):
                await self._view.settle()
        if failure:
            await self._transcript.failure(failure)
        elif not finished:
            await self._transcript.note("Interrupted.", "yellow", "■")
        return finished

    @hookimpl
    async def session_persist(self, session: Session, entry: Entry) -> None:
        """A correction is shown, and its files attached, when the loop reads it."""
        if session is self._session and isinstance(entry, UserMessage):
            was_correction, self._prompt_logged = self._prompt_logged, True
            if was_correction:
                await self._transcript.prompt(entry.text)
                await attach_mentions(session, self._pastes.collapse(entry.text))

    async def _dispatch(self, line: str) -> bool:
        text = self._pastes.expand(line)
        if line.startswith("!"):
            if text[1:].strip():
                await run_shell(self._session, text[1:].strip())
        elif line.startswith("/") and (found := await find_command(self._session, text)):
            self._view.activity.label = f"Running /{found[0].name}"
            reply = await found[0].run(self._session, found[1])
            await self._transcript.command_reply(reply)
            self._view.composer.offer(reply.draft)
            return await self._turn(reply.prompt, line) if reply.prompt else True
        elif is_prompt(line):
            return await self._turn(text, line)
        else:
            raise await self._unknown_command(line.split()[0])
        return True

    async def _turn(self, text: str, line: str) -> bool:
        # Only what the user typed: a skill from a cloned project must not attach their secrets unasked.
        await attach_mentions(self._session, line)
        self.in_turn, self._prompt_logged = True, False
        try:
            outcome = await self._session.prompt(text)
        finally:
            if not self._prompt_logged:  # It never reached the session, so it can be sent again.
                self._view.composer.put_back(line)
            self.in_turn, self._prompt_logged = False, True
        if outcome.error:
            raise outcome.error
        return outcome.status == "finished"

    async def _unknown_command(self, name: str) -> DropstoneError:
        near = get_close_matches(SYNONYMS.get(name, name)[1:], await self._session.commands(), 1)
        return DropstoneError(f"There is no command {name}. " + (f"Did you mean /{near[0]}?" if near else "See /help."))

"""The editor, as one session sees it."""

from contextlib import suppress
from typing import Any, Literal

from acp import Client, schema

from dropstone import Image
from dropstone_plugins.common.markdown import fenced
from dropstone_plugins.common.text import printable


class Editor:
    """Updates wait until `connect`, when the editor knows the session's id."""

    def __init__(self, client: Client, abilities: schema.ClientCapabilities) -> None:
        self.client, self.session_id = client, ""
        self.has_forms = bool(abilities.elicitation and abilities.elicitation.form)
        self._has_notices = bool(abilities.session and abilities.session.notices)
        self._waiting: list[Any] = []

    async def connect(self, session_id: str) -> None:
        self.session_id = session_id
        while self._waiting:
            await self.send(self._waiting.pop(0))

    async def send(self, update: Any) -> None:
        if not self.session_id:
            self._waiting.append(update)
            return
        with suppress(ConnectionError):  # The editor has gone, and the session is about to close.
            await self.client.session_update(self.session_id, update)

    async def say(self, text: str) -> None:
        await self.send(schema.AgentMessageChunk(content=text_block(text)))

    async def notify(self, text: str, level: Literal["info", "warning"] = "warning") -> None:
        if self._has_notices:
            await self.send(schema.SessionUpdateNotice(severity=level, title=printable(text)))
        else:
            await self.say(f"\n\n{fenced(text)}\n\n")


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=printable(text))


def image_block(image: Image) -> schema.ImageContentBlock:
    return schema.ImageContentBlock(data=image.data, mime_type=image.media_type)

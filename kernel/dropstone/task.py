"""Run a task from Python."""

from typing import NamedTuple

from dropstone.app import App, Options
from dropstone.session import Session


class Result(NamedTuple):
    """What `run` returns."""

    text: str
    session: Session


async def run(prompt: str, options: Options | None = None) -> Result:
    """Do one task with no UI, as `dropstone run` does. Raises `DropstoneError` if it fails."""
    async with App() as app:
        await app.enter(options or Options())
        async with app.open_session() as session:
            outcome = await session.prompt(prompt)
    if outcome.error:
        raise outcome.error
    return Result(outcome.text, session)

"""Which model a session uses: its effort, its pin, and its agent's wish."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dropstone import Alert, ConfigError, Model, Record, Session
from dropstone_plugins.providers.models.describing import describe_model, opencode_options
from dropstone_plugins.providers.models.providers import Providers
from dropstone_plugins.providers.models.settings import TIER_NAMES
from dropstone_plugins.providers.shared.route import ServedWindows, within

if TYPE_CHECKING:
    from dropstone_plugins.common.http import httpx

TIER_OF = {"low": "fast", "medium": "pro", "high": "heavy", "xhigh": "heavy"}
PIN, EFFORT = "models.pin", "models.effort"


class _Holder:
    selection: Selection | None = None


def selection_of(session: Session) -> Selection:
    holder, latest = session.root.state(_Holder), session.app.state(_Holder)
    if holder.selection is None:
        holder.selection = latest.selection = Selection(session.root, latest.selection)
    return holder.selection


def checked_effort(level: str) -> str:
    if level not in TIER_OF:
        raise ConfigError(f'There is no effort "{level}". The levels are {", ".join(TIER_OF)}.')
    return level


class Selection:
    """A main session's choices, which its subagents follow.

    One with no record keeps the `previous` session's, so `/new` never takes code from a local model to a hosted one.
    """

    def __init__(self, root: Session, previous: Selection | None) -> None:
        self._root, options, records = root, root.app.options, root.history.records
        self.providers = Providers(root.app)
        pin, effort = (previous.pin, previous.effort) if previous else (options.model, options.effort or "medium")
        # The command line overrules a record, until the user has chosen otherwise.
        self.pin: str = pin if pin and pin == options.model else records.get(PIN, pin)
        self.effort: str = checked_effort(effort if effort == options.effort else records.get(EFFORT, effort))
        self._described: dict[tuple[str, str], Model] = {}

    async def remember(self) -> None:
        for key, value, default in ((PIN, self.pin, ""), (EFFORT, self.effort, "medium")):
            if self._root.history.records.get(key, default) != value:
                await self._root.append(Record(key, value))

    async def model(self, session: Session) -> Model:
        model = await self._describe(*self._wanted(session))
        if window := self._root.state(ServedWindows).get(model.id):
            model = within(model, window)
        return model._replace(effort=self.effort)

    async def _describe(self, name: str, tier: str) -> Model:
        if (name, tier) not in self._described:
            if not name:
                from dropstone_plugins.providers.models.advice import no_model

                raise no_model()
            provider, model = self.providers.split(name, tier)
            self._described[name, tier] = await describe_model(provider, model, self._client)
            if unsent := opencode_options(provider.models.get(model, {}).get("options", {})):
                problem = f"provider.{provider.name}.models.{model}.options: not applied: {', '.join(unsent)}."
                await self._root.emit(Alert(f"{problem} Use --effort or /effort, or the server's own field names."))
        return self._described[name, tier]

    def _wanted(self, session: Session) -> tuple[str, str]:
        """An agent that names no model and no tier follows its parent. A pin beats all but a subagent's own model."""
        tier = TIER_OF[self.effort]
        for each in session.lineage:
            wish = each.agent.model
            if wish.lower() in TIER_NAMES:
                tier = wish.lower()
                break
            if "/" in wish and (each.parent or not self.pin):
                return wish, tier
        return self.pin or self.providers.for_tier(tier), tier

    def _client(self) -> httpx.AsyncClient:
        from dropstone_plugins.common.http import http_client

        return http_client(self._root)

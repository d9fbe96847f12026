"""The `mcp` section of the configuration."""

from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

from dropstone import App, Setting

SEARCH_TOOL, CALL_TOOL = "mcp_search", "mcp_call"


class OAuthSettings(TypedDict, total=False):
    """For a server that does not register clients by itself, or needs particular scopes (separated by spaces)."""

    clientId: str
    clientSecret: str
    scope: str
    redirectUri: str
    callbackPort: int


@dataclass(eq=False, repr=False)  # Each generated method costs time at every launch.
class ServerSettings:
    """A local server has a `command`, a remote one a `url`. `timeout` is in milliseconds."""

    type: Literal["local", "remote"] | None = None
    enabled: bool = True
    timeout: int | None = None
    command: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    cwd: str = "."
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    oauth: OAuthSettings | bool = True

    def __post_init__(self) -> None:
        self.type = self.type or ("remote" if self.url else "local")
        if self.enabled and self.type == "local" and not self.command:
            raise ValueError('a local server needs a "command", and a remote one a "url"')
        if self.enabled and self.type == "remote" and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError('a remote server needs a "url" that starts with https:// or http://')
        if self.timeout is not None and self.timeout <= 0:
            raise ValueError('"timeout" is a positive number of milliseconds')

    def seconds(self, default: float) -> float:
        return self.timeout / 1000 if self.timeout else default


SERVERS: Setting[dict[str, ServerSettings]] = Setting("mcp", dict[str, ServerSettings], {}, "MCP servers, by name.")


def has_servers(app: App) -> bool:
    return any(server.enabled for server in app.config[SERVERS].values())

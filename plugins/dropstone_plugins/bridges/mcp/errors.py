"""Failures of a server that call for more than a message."""

from typing import Any

from dropstone import ToolError


class SignInNeeded(ToolError):
    """The server wants the user to sign in. `challenge` is its own account of where, and for which scopes."""

    def __init__(self, message: str, challenge: Any) -> None:
        super().__init__(message)
        self.challenge = challenge


class ConnectionLost(ToolError):
    """The connection ended before the answer came. The server may have acted on the request."""


class SessionExpired(ConnectionLost):
    """A remote server has forgotten the connection, and did not act on the request."""

"""Expected failures. Each message names the cause and, where there is one, the remedy."""

import sys
import traceback

MACHINERY = {"anyio", "dropstone", "importlib_metadata", "pluggy", *sys.stdlib_module_names}


class DropstoneError(Exception):
    """A failure that is shown as its message, never as a traceback."""

    exit_code = 1


class ConfigError(DropstoneError):
    """Bad usage or configuration."""

    exit_code = 2


class PluginError(DropstoneError):
    """A hook raised something unexpected, or no plugin answers a hook that needs an answer."""


class ToolError(DropstoneError):
    """A tool call failed. The model reads the message."""


class ModelError(DropstoneError):
    """A model call failed, after any retries."""


class ContextOverflow(ModelError):
    """The request does not fit the model's window."""


def sole_cause(error: BaseException) -> BaseException:
    """The first exception inside the groups that task groups wrap around it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    """One line for a person or a model to read."""
    error = sole_cause(error)
    expected = isinstance(error, DropstoneError | OSError)
    return str(error) if expected and str(error) else f"{type(error).__name__}: {error}"


def locate(error: BaseException) -> str:
    """`describe`, with the last line of a plugin or its libraries that it passed through."""
    cause = sole_cause(error)
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(cause.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in MACHINERY
    ]
    return describe(cause) + ("" if isinstance(cause, DropstoneError | SyntaxError) else "".join(places[-1:]))

"""A Dropstone plugin that keeps Markdown files short: a tool, two hooks and a setting."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from dropstone import Access, Setting, Tool, ToolArguments, ToolInput, ToolResult, hookimpl


@dataclass
class Limits:
    """`limit` is the most words that the agent may write to a Markdown file."""

    limit: int = 1000


LIMITS = Setting("wordcount", Limits, Limits(), "Limits on the length of Markdown files.")


def wordcount(call: ToolInput, path: Annotated[str, "The file to measure"]) -> str:
    """Count the words in a text file."""
    return f"{count_words(call.path(path))} words"


def count_words(path: Path) -> int:
    return len(path.read_text("utf-8-sig", errors="replace").split())


@hookimpl
def register_settings() -> list[Setting[Limits]]:
    return [LIMITS]


@hookimpl
def register_tools() -> list[Tool]:
    # Declaring what a call touches is all it takes for permissions, Plan mode and undo to cover it.
    def access(call: ToolInput) -> Access:
        return Access(reads=[call.path(call.args["path"])])

    return [Tool(wordcount, access=access, read_only=True, default="allow")]


@hookimpl
def tool_execute_before(input: ToolInput, output: ToolArguments) -> None:
    # The arguments are still as the model wrote them, so any may be missing.
    if input.tool == "write" and str(output.args.get("filePath")).endswith(".md"):
        limit = input.session.app.config[LIMITS].limit
        if len(str(output.args.get("content")).split()) > limit:
            raise PermissionError(f"Markdown files may have at most {limit} words.")


@hookimpl
def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    for path in input.access.writes:
        if path.suffix == ".md" and not output.error and path.is_file():
            output.output += f"\n{path.name} now has {count_words(path)} words."

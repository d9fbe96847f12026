"""Markdown that is drawn line by line as it arrives, so that a reply of any length takes linear time."""

from dropstone_plugins.ui.terminal.markdown.stream import MarkdownStream

__all__ = ["MarkdownStream"]

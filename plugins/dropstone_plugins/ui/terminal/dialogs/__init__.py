"""Approvals and questions, which take the place of the input until they are answered."""

from dropstone_plugins.ui.terminal.dialogs.host import Dialogs

__all__ = ["Dialogs"]

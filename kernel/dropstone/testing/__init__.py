"""The kit for testing plugins: a scripted model and a temporary project that runs the real agent.

Installing Dropstone gives pytest the `dropstone_project` fixture. `dropstone.testing.contracts`
has tests that any store or UI can run.
"""

from dropstone.testing.console import Console
from dropstone.testing.model import Call, Raw, ScriptedModel
from dropstone.testing.project import Project, Run

__all__ = ["Call", "Console", "Project", "Raw", "Run", "ScriptedModel"]

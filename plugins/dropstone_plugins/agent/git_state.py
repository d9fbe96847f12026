"""The git_state plugin."""

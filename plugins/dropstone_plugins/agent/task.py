"""The task plugin."""

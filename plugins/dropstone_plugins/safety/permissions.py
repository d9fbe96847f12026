"""The permissions plugin."""

"""The chat plugin."""

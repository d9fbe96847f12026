"""The commands plugin."""

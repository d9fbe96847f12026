"""The read plugin."""

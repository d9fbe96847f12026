"""The instructions plugin."""

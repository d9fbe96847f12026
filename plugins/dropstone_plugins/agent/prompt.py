"""The prompt plugin."""

"""The acp plugin."""

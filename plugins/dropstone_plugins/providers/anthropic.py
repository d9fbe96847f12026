"""The anthropic plugin."""

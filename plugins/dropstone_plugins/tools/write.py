"""The write plugin."""

"""The question plugin."""

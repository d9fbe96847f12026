"""The edit plugin."""

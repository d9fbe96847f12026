"""The loop plugin."""

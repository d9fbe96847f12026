"""The modes plugin."""

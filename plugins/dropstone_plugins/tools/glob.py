"""The glob plugin."""

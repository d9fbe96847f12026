"""The responses plugin."""

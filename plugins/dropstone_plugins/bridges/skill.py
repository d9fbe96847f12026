"""The skill plugin."""

"""The cli plugin."""

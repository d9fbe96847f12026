"""The custom_tools plugin."""

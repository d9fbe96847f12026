"""The apply_patch plugin."""

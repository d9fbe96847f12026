"""The checkpoints plugin."""

"""The trust plugin."""

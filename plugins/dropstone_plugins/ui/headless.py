"""The headless plugin."""

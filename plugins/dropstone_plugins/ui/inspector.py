"""The inspector plugin."""

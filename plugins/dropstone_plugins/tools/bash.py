"""The bash plugin."""

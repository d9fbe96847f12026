"""The todowrite plugin."""

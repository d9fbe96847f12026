"""The webfetch plugin."""

"""The grep plugin."""

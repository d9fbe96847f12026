"""The mcp plugin."""

"""One plugin for each tool."""

"""The lsp plugin."""

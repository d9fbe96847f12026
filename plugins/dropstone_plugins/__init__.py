"""The bundled plugins. Each has its own entry point and imports no other plugin."""

"""The output_limit plugin."""

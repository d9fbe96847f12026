"""The websearch plugin."""

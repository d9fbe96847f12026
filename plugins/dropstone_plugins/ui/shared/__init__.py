"""What the ui plugins share."""

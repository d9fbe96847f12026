"""What the tools plugins share."""

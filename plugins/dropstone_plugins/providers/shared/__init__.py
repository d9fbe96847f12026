"""What the providers plugins share."""

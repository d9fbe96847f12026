"""What the safety plugins share."""

"""What the bridges plugins share."""

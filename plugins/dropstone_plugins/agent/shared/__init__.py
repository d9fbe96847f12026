"""What the agent plugins share."""

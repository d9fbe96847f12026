"""What more than one group of plugins needs."""

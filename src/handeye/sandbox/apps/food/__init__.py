"""Food delivery."""

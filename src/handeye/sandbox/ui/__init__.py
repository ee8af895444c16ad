"""What apps draw with."""

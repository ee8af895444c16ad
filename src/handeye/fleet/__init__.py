"""Running many episodes at once."""

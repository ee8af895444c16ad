"""The administration of a shop."""

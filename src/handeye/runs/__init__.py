"""The run store, and the report made from it."""

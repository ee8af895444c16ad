"""Repeats a successful run without a model."""

"""The loop, and all that stands between a model and a device."""

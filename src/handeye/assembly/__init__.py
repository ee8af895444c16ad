"""From settings, which can be stored, to live objects."""

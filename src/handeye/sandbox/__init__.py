"""A world of apps, held as a value, with tasks that verify themselves."""

"""A manager, a worker, a reflector and a notetaker, as one policy."""

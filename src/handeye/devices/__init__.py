"""Things that an agent can act on."""

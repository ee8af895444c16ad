"""Tasks: how they are stated, solved, verified and checked."""

"""What the dialects of published checkpoints share."""

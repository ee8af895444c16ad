"""A device, a dialect, a benchmark and a reward, each in one file."""

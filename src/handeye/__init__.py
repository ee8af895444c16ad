"""Run, measure and train GUI agents."""

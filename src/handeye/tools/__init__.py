"""What a model can call besides the screen."""

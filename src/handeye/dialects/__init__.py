"""How each family of models is prompted and understood: pure functions from history to messages and back."""

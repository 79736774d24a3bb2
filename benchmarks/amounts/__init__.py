"""How well the model of amounts chooses, and how honest and how costly its belief is."""

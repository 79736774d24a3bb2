"""The Beta posterior and its numerics."""

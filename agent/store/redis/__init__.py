"""Reaching Redis: where it is, and getting a command there and back."""

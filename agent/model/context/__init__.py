"""Experiments with context: their features, what Redis keeps of a context, and what is learned."""

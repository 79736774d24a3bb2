"""How a worker keeps up with what experiments with context have learned."""

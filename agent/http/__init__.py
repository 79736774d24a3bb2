"""The HTTP layer: access checks, bodies and routes."""

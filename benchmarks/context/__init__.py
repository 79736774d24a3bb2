"""The context model against its rivals. docs/models.md has the results."""

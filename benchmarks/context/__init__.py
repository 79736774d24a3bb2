"""The context model against its rivals. docs/context-model.md has the results."""

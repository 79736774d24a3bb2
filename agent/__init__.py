"""The server. docs/architecture.md has a map of its folders."""

"""A package, so that its fixtures of that scope end with this folder, not with the session."""

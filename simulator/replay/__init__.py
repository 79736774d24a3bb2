"""Playing against a live agent, over HTTP."""

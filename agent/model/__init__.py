"""What the rest of the agent talks about. Nothing here does I/O."""

"""Creating, changing, listing, deleting and restoring experiments."""

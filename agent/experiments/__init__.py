"""Creating, changing, deleting, backing up and restoring experiments."""

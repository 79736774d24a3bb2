"""Choose and observe: from a valid request to the store, a group at a time."""

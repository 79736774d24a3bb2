"""What people read: the state, the history, the log and plans."""

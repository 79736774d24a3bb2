"""Starting and stopping: the configuration, the workers and the agent's own Redis."""

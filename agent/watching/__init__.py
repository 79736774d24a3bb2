"""What the agent does unasked: it acts on experiments, announces what it finds, and posts that."""

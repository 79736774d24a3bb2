"""What a policy is told, and how late, old and pooled rewards count in it."""

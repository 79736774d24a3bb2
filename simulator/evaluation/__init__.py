"""What other policies would have earned, estimated from a log of decisions."""

"""What an experiment has shown. No policy reads any of it."""

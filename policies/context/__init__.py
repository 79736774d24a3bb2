"""Choosing by context: a regression of each arm's reward on the features."""

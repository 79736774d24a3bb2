"""Rewards that are amounts, such as money or scores, measured in caps."""

"""Ranked lists, where a click is the arm's rate times the position's exposure."""

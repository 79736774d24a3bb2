"""Races, guardrails and shifts, simulated. Their pages in docs/ have the results."""

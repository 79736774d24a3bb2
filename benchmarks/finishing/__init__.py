"""Races, guardrails and shifts, simulated. docs/verdict.md and docs/evidence.md have the results."""

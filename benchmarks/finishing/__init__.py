"""Races, guardrails and shifts, simulated. See docs/verdict.md and docs/evidence.md."""

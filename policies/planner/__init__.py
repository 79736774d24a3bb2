"""Exact finite-horizon values, by backward induction over every count of outcomes."""

"""Simulated runs of ranked lists."""

"""The self-contained HTML report of a replay or a simulation."""

"""Pure bandit maths: no I/O, no clock and no global random generator."""

"""The limit on a list's length. The settings read it too, so this imports nothing."""

MOST_POSITIONS = 20

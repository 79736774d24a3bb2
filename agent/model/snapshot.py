"""What the store says of an experiment at one instant, and what a worker says back about it."""

from typing import Any, NamedTuple


class Snapshot(NamedTuple):
    now: int
    revision: bytes  # of the settings
    counts: bytes
    settled: int  # decisions that an observe has ended
    turn: bytes  # changes with every choose
    stream: bytes  # a seeded generator's state
    issued: int
    sums: list[Any]  # the reward model's own
    departed: bytes = b""  # the removed arms' counts


class Guard(NamedTuple):
    """Which snapshot a worker has, and how far behind it may be for that to still do."""

    revision: bytes = b""
    settled: int = -1
    most_settled: int = -1
    until: int = 0
    read_at: int = 0
    most_issued: int = -1

"""How large a problem may be, decided by counting and before any work."""

from bisect import bisect_right
from dataclasses import dataclass
from math import comb

_LONGEST_HORIZON = 100_000


class TooLarge(ValueError):
    """The problem has more states than the limit allows."""


@dataclass(frozen=True)
class Limits:
    """The most states for two arms. A state's cost grows with the arms, so K arms get 2/K of it."""

    optimal: int
    policy: int
    """For valuing any other policy, whose rule must be run in every state."""
    layer: int
    """States × arms in the widest layer, which is all that is in memory, at about 16 bytes each."""


SERVER_LIMITS = Limits(optimal=150_000_000, policy=300_000, layer=6_000_000)
COMMAND_LIMITS = Limits(optimal=2_800_000_000, policy=10_000_000, layer=45_000_000)


def states(arms: int, horizon: int) -> int:
    """How many counts of successes and failures can come before a decision.

    >>> states(2, 1), states(2, 2), states(2, 500)
    (1, 5, 2635531375)
    """
    return comb(horizon + 2 * arms - 1, 2 * arms)


def largest_horizon(arms: int, limit: int, layer: int) -> int:
    def too_large(horizon: int) -> bool:
        total = states(arms, horizon)
        widest = total - states(arms, horizon - 1)
        return total * max(arms, 2) > 2 * limit or widest * arms > layer

    # Doubling first keeps the binomials small when the arms are many.
    above = 1
    while above < _LONGEST_HORIZON and not too_large(above):
        above *= 2
    return bisect_right(range(1, above + 1), False, key=too_large)


def require_fit(what: str, arms: int, horizon: int, largest: int, remedy: str) -> None:
    if horizon > largest:
        raise TooLarge(
            f"horizon: too many states for {what}; with {arms:,} arm{'s' * (arms != 1)} "
            f"the largest horizon that fits is {largest}. {remedy}"
        )

"""The cap: an amount counts as itself, held between 0 and the cap."""

import math
from collections.abc import Iterator

import numpy as np

from policies.arrays import Floats
from policies.base import Policy
from policies.rules.optimal import Optimal

MIN_CAP, MAX_CAP = 1e-6, 1e12
OFTEN_CAPPED = 0.02  # of the sales, as in the agent's warning


def check_cap(cap: float | None) -> None:
    if cap is not None and not MIN_CAP <= cap <= MAX_CAP:
        raise ValueError(f"--reward-cap must be from {MIN_CAP:g} to {MAX_CAP:g}, not {cap:g}")


def check_takes_amounts(policy: Policy) -> None:
    if isinstance(policy, Optimal):
        raise ValueError("optimal plans for rewards of 0 or 1, so it cannot play amounts")


def suggest_cap(sales: Floats) -> float:
    """A round number that holds 99% of the sales whole.

    >>> suggest_cap(np.arange(1.0, 151)), suggest_cap(np.array([0.3, 0.9]))
    (200.0, 1.0)
    """
    most = float(np.clip(np.quantile(sales, 0.99, method="higher"), MIN_CAP, MAX_CAP))
    power = math.floor(math.log10(most))
    return next(cap for lead in (1, 2, 5, 10) if (cap := float(f"{lead}e{power}")) >= most)


def about_holding(cap: float, sales: int, capped: int, negative: int) -> Iterator[tuple[str, str]]:
    """What holding amounts between 0 and the cap did to them, as (code, message)."""
    if capped > OFTEN_CAPPED * sales:
        yield (
            "often_capped",
            f"{capped / sales:.1%} of the amounts above 0 are over the cap, and count as "
            f"{figure(cap)}. Raise --reward-cap, or an arm with large orders is undervalued.",
        )
    if negative:
        yield (
            "negative_amounts",
            f"Amounts below 0 count as 0, and there are {negative:,}. "
            "A refund is not taken off another row: subtract it from its own sale.",
        )


def in_money(cap: float) -> str:
    return (
        f"Rewards and regret are totals of the amounts that count, from 0 up to {figure(cap)} each."
    )


def figure(amount: float, digits: int = 12) -> str:
    """To that many significant digits, or to the unit if that is more.

    >>> figure(1234567.8, 3), figure(0.012345, 3), figure(500.0)
    ('1,234,568', '0.0123', '500')
    """
    return f"{amount:,.0f}" if abs(amount) >= 10**digits - 0.5 else f"{amount:,.{digits}g}"

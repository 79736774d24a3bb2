"""From `banditd simulate --amounts` to conversion rates and sales. Bad input is a ValueError."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from banditd.number_flags import numbers
from banditd.problem_flags import warn
from banditd.terminal import notify
from policies.arrays import Floats
from simulator.amounts.cap import about_holding, figure, suggest_cap
from simulator.amounts.past_amounts import PastAmounts, read_amounts
from simulator.amounts.sales import ResampledSales, Sales
from simulator.inputs.means import FixedMeans, Means
from simulator.inputs.spreadsheet import shown
from simulator.replay import reference
from simulator.simulation.scenario import Scenario

FEW_SALES = 30
MAX_FACTOR = 1e6


class Source(NamedTuple):
    means: Means
    arm_names: tuple[str, ...] = ()
    sales: Sales | None = None


class AmountFlags(NamedTuple):
    file: Path | None
    reward_column: str | None
    price_factors: str | None
    cap: float | None


def amount_source(flags: AmountFlags, arm_column: str | None, means: Means | None) -> Source:
    """`means` are the conversion rates, if a flag gave any."""
    assert flags.file is not None
    if arm_column is not None and means is not None:
        raise ValueError("with --arm-column, each arm's own rows set its conversion; give no means")
    past = read_amounts(flags.file, flags.reward_column, arm_column, warn)
    rows = np.concatenate(list(past.by_arm.values()))
    names: tuple[str, ...] = ()
    if past.arm_column is None or means is not None:
        means, sales = means or FixedMeans(reference.PROBLEM.means), [_orders(past, rows)]
        negative = 0
    else:
        means, sales = _past_test(past)
        names, negative = tuple(past.by_arm), int((rows < 0).sum())
    if flags.price_factors is not None:
        sales = _priced(sales, flags.price_factors, means)

    every = np.concatenate(sales)
    cap = flags.cap or suggest_cap(every)
    if flags.cap is None:
        notify(f"with no --reward-cap, using {figure(cap)}, which holds 99% of the sales whole")
    for _, message in about_holding(cap, len(every), int((every > cap).sum()), negative):
        warn(message)
    return Source(means, names, ResampledSales(sales, cap))


def warn_if_short(scenario: Scenario) -> None:
    """The default horizon suits high rates, and few visitors buy."""
    if isinstance(scenario.sales, ResampledSales) and isinstance(scenario.means, FixedMeans):
        rates = [scenario.means.means, *(change.means for change in scenario.changes)]
        if (sales := max(map(max, rates)) * scenario.horizon) < FEW_SALES:
            warn(
                f"A run has at most about {sales:.0f} sales, too few to learn from. "
                "Give a longer --horizon, and --batch 200 to keep it quick."
            )


def _orders(past: PastAmounts, rows: Floats) -> Floats:
    if past.arm_column is not None:
        warn(f"The means are given, so column {shown(past.arm_column)} is not read as arms.")
    if unpaid := int((rows <= 0).sum()):
        warn(
            f"Left out {unpaid:,} of {len(rows):,} rows, with amounts of 0 or less: sales are "
            "drawn from the rest, and the means say how often."
        )
    return rows[rows > 0]


def _past_test(past: PastAmounts) -> tuple[Means, list[Floats]]:
    """To resample an arm's rows is to convert as often as they did, and draw from their sales."""
    if len(past.by_arm) < 2:
        raise ValueError(
            f"column {shown(past.arm_column or '')} names only one arm; "
            "give --means to draw every arm's sales from its amounts"
        )
    sales = [rows[rows > 0] for rows in past.by_arm.values()]
    rates = [len(own) / len(rows) for own, rows in zip(sales, past.by_arm.values(), strict=True)]
    if min(rates) == 1:
        warn(
            "No amount is 0, so every decision is a sale. Unless these are scores, add a row of 0 "
            "for each visitor who paid nothing, or give --means."
        )
    fewest, name = min(zip(map(len, sales), past.by_arm, strict=True))
    if fewest < FEW_SALES:
        warn(f"Arm {shown(name)} has few sales, {fewest}, so its mean may be far from the truth.")
    return FixedMeans(rates), sales


def _priced(sales: list[Floats], text: str, means: Means) -> list[Floats]:
    factors = numbers("--price-factors", text, "1,1.2")
    if means.arm_counts != {len(factors)}:
        arms = " or ".join(map(str, sorted(means.arm_counts)))
        raise ValueError(f"--price-factors gives {len(factors)} factors for {arms} arms")
    if not all(1 / MAX_FACTOR <= factor <= MAX_FACTOR for factor in factors):
        raise ValueError(f"--price-factors must be from {1 / MAX_FACTOR:g} to {MAX_FACTOR:g}")
    return [sales[arm % len(sales)] * factor for arm, factor in enumerate(factors)]

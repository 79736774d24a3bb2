"""What the amounts of an arm, or of one of the lift's groups, add up to. totals.lua sums them."""

from typing import NamedTuple

import numpy as np

from agent.model.counts import table
from agent.model.rewards.amount.steps import LIMB
from policies.arrays import Floats

WIDTH = 12  # a high and a low limb for each of the first three, and then the others
PARTS = 10**7  # of the cap, in which an amount is measured for its square


class Totals(NamedTuple):
    total: int  # in steps, like the next
    counted: int
    squares: int  # of what counts, in parts of the cap
    capped: int  # decisions whose total is over the cap
    refunds: int  # negative events
    late_refunds: int  # those that came once the verdict had counted their decision
    former_successes: int  # times that a success became a failure
    former_failures: int  # and the reverse
    missed: int  # refunded from the verdict's earlier stages: weighted, in parts of the cap


def read_totals(packed: bytes, rows: int) -> list[Totals]:
    return [
        Totals(row[0] * LIMB + row[1], row[2] * LIMB + row[3], row[4] * LIMB + row[5], *row[6:])
        for row in table(packed, rows, WIDTH).tolist()
    ]


def in_caps(packed: bytes, rows: int, cap_steps: int) -> tuple[Floats, Floats]:
    """Each row's sum of what counts, and of its square, where the cap is 1."""
    columns = table(packed, rows, WIDTH).T.astype(np.float64)
    counted, squares = columns[2:6:2] * LIMB + columns[3:6:2]
    return counted / cap_steps, squares / PARTS**2


def is_possible(packed: bytes, rows: int) -> bool:
    """Only a total can be negative."""
    if len(packed) % 8 or len(packed) > 8 * rows * WIDTH:
        return False
    return bool(table(packed, rows, WIDTH)[:, 1:].min(initial=0) >= 0)

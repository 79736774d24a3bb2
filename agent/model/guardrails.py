"""Guardrails: what a ticket carries for them, and what lib/harms/ has summed.

docs/verdict.md has the test.
"""

import hashlib
import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from agent.model.counts import COUNTS, table
from agent.model.rewards.amount.steps import Steps
from agent.model.settings import Guardrail
from policies.arrays import Floats, Ints

STAKES = 10  # as in lib/harms/bets.lua, like the next
FIRST_SHARE = 0.6  # of the wealth, for the bets that start with the test
CODES, CODES_TO_A_DOUBLING = 1024, 32
LENT_DECISIONS = 50  # at the usual share of cancels, to an arm's own
_FLOAT, _BITS = struct.Struct(">f"), struct.Struct(">I")


class Measure:
    """A guardrail as the store knows it. With another cap it is another one."""

    def __init__(self, guardrail: Guardrail) -> None:
        self.name, self.tolerance = guardrail.name, guardrail.tolerance
        self.steps = Steps(guardrail.cap)
        self.id = hashlib.sha256(f"{guardrail.cap!r} {guardrail.name}".encode()).hexdigest()[:12]


class Harms(NamedTuple):
    """One guardrail's, for each arm. Amounts are in the harm's own units."""

    trials: Ints
    total: Floats
    counted: Floats
    capped: Ints
    harmed: Ints  # decisions whose total is over 0
    evidence: Floats  # its log, that the arm passes the control by more than the tolerance


def read_harms(
    part: list[Any], measures: Sequence[Measure], counts: Ints, control: int
) -> dict[str, Harms]:
    totals, bets = (dict(zip(flat[::2], flat[1::2], strict=True)) for flat in part)
    found = {}
    for measure in measures:
        prefix = measure.id.encode() + b":"
        since = counts - table(totals[prefix + b"counts"], len(counts), len(COUNTS))
        sums = _rows(totals, prefix, len(counts), [0.0] * 4).T
        start = [0.0] * (1 + STAKES) + [math.log(FIRST_SHARE)] * STAKES
        wealth = _rows(bets, prefix, len(counts), start)[:, 1:].reshape(-1, 2, STAKES)
        logs = wealth.sum(axis=1) + wealth[control, 0]
        evidence = np.logaddexp.reduce(logs, axis=1) - math.log(STAKES)
        evidence[control] = -math.inf
        total, counted = np.vectorize(measure.steps.amount)(sums[:2])
        trials = np.maximum(since[:, 0] - since[:, 4], 0)
        capped, harmed = sums[2:].astype(np.int64)
        found[measure.name] = Harms(trials, total, counted, capped, harmed, evidence)
    return found


def _rows(fields: dict[bytes, bytes], prefix: bytes, arms: int, start: list[float]) -> Floats:
    rows = np.tile(start, (arms, 1))
    for arm in range(arms):
        if text := fields.get(b"%s%d" % (prefix, arm)):
            rows[arm] = list(map(float, text.split()))
    return rows


def shown_shares(counts: Ints) -> Floats:
    """The share of each arm's decisions that is not cancelled."""
    decisions, cancelled = counts[:, 0], counts[:, 4]
    usual = cancelled.sum() / (decisions.sum() + 1)
    return np.asarray(1 - (cancelled + LENT_DECISIONS * usual) / (decisions + LENT_DECISIONS))


def with_odds(weight: float, odds: float) -> float:
    """A ticket's weight, whose last ten bits say how many times likelier the control was.

    Both are rounded down: the odds by up to 2.2%, and the weight by about a ten-thousandth.
    """
    steps = math.floor(CODES_TO_A_DOUBLING * math.log2(odds) + 1e-9) if odds else -CODES
    code = min(max(CODES // 2 + steps, 0), CODES - 1)
    [bits] = _BITS.unpack(_FLOAT.pack(weight))
    coded: float = _FLOAT.unpack(_BITS.pack(max(bits - code, 0) // CODES * CODES + code))[0]
    return coded

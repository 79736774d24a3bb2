"""Seeded runs of an experiment on amounts, kept as the sums that its verdict reads."""

import math
from dataclasses import dataclass, replace

import numpy as np

from policies.amounts import verdict
from policies.amounts.evidence import AmountEvidence
from policies.analysis.verdict import Status
from policies.arrays import Floats, Ints
from policies.evidence.counts import Evidence
from policies.registry import parse_policy
from policies.steering import Steering

CONFIDENCE = 0.95
CYCLES = 5  # of a drifting base rate, in one run
# The powers of the weight and of the amount in each of the verdict's terms.
_OF_WEIGHT, _OF_AMOUNT = np.array([1, 1, 2, 2, 2, 3]), np.array([0, 1, 0, 1, 2, 3])


@dataclass(frozen=True)
class Arm:
    rate: float
    sales: Floats  # equally likely, in caps
    refunded: float = 0.0  # the share of sales that are paid back in full

    @property
    def mean(self) -> float:
        return self.rate * float(self.sales.mean()) * (1 - self.refunded)

    def times(self, factor: float) -> "Arm":
        return replace(self, sales=np.minimum(self.sales * factor, 1))

    def drifted(self, wave: float) -> "Arm":
        """Conversion moves by ±80%. A score, which always converts, falls by up to 40%."""
        if self.rate == 1:
            return self.times(0.8 + 0.2 * wave)
        return replace(self, rate=self.rate * (1 + 0.8 * wave))

    def sums(self, sold: Ints, rng: np.random.Generator) -> Floats:
        """For each run's number of sales, the sums of the amounts to the powers 0 to 3."""
        run, amounts = np.repeat(np.arange(len(sold)), sold), rng.choice(self.sales, sold.sum())
        squares = amounts * amounts
        sums = [np.bincount(run, each, len(sold)) for each in (amounts, squares, squares * amounts)]
        return np.stack([sold, *sums], axis=-1)


@dataclass(frozen=True)
class Case:
    arms: tuple[Arm, ...]
    policy: str = "random"
    min_share: float = 0.0
    drifts: bool = False
    horizon: int = 50_000
    batches: int = 200
    refund_delay: int = 0  # in batches
    settles: bool = False  # the verdict waits that long for each decision

    @property
    def traffic(self) -> str:
        floor = f", `min_share` {self.min_share}" * bool(self.min_share)
        return f"`{self.policy}`{floor}" + ", drifting" * self.drifts


def play(case: Case, runs: int, seed: int) -> Floats:
    """The verdict's sums after each batch, shaped [batches, runs, K, WIDTH]."""
    rng = np.random.default_rng(seed)
    steering = Steering(parse_policy(case.policy), min_share=case.min_share)
    arms, late = len(case.arms), case.refund_delay
    issued, due = np.zeros((runs, arms)), np.zeros((case.batches + late, runs, arms, 4))
    seen, terms = np.zeros((runs, arms, 4)), np.zeros((*due.shape[:-1], verdict.WIDTH))
    for batch in range(case.batches):
        counts = Evidence.from_counts(seen[..., 0], issued - seen[..., 0], issued)
        evidence = AmountEvidence.of(counts, seen[..., 1], seen[..., 2])
        propensities = np.array(steering.propensities(evidence, range(arms)).values)
        served = rng.multinomial(case.horizon // case.batches, propensities)
        wave = math.sin(math.tau * CYCLES * batch / case.batches)
        kept, refunded = np.zeros((2, runs, arms, 4))
        for k, arm in enumerate(each.drifted(wave) if case.drifts else each for each in case.arms):
            sold = rng.binomial(served[:, k], arm.rate)
            returned = rng.binomial(sold, arm.refunded)
            kept[:, k], refunded[:, k] = arm.sums(sold - returned, rng), arm.sums(returned, rng)
        due[batch] += kept + refunded
        due[batch + late] -= refunded
        issued, seen = issued + served, np.maximum(seen + due[batch], 0)
        kept[..., 0], refunded[..., 0] = served, 0  # every decision has a weight, sale or not
        weights = weigh(propensities)[..., None] ** _OF_WEIGHT
        lasting, passing = weights * kept[..., _OF_AMOUNT], weights * refunded[..., _OF_AMOUNT]
        if case.settles:
            terms[batch + late] += lasting
        else:
            terms[batch] += lasting + passing
            terms[batch + late] -= passing
    return np.asarray(terms[: case.batches].cumsum(axis=0))


def weigh(propensities: Floats) -> Floats:
    return np.asarray(propensities.min(axis=-1, keepdims=True) / np.maximum(propensities, 1e-300))


def first_said(
    sums: Floats, margin: float, status: Status, arm: int | None = None, *, explicit: bool
) -> Floats:
    """The batches that each run took to give that verdict, or infinity."""
    active, first = np.ones((1, sums.shape[-2]), dtype=bool), np.full(sums.shape[1], np.inf)
    for batch, look in enumerate(sums[:, :, None], start=1):
        statuses, arms = verdict.judge(look, active, CONFIDENCE, margin, zeros_reported=explicit)
        said = statuses == status if arm is None else (statuses == status) & (arms == arm)
        first[said] = np.minimum(first[said], batch)
    return first

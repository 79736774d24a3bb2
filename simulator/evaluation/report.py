"""Every estimate of one log, with its warnings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from simulator.amounts.logged import Amounts
from simulator.evaluation import support
from simulator.evaluation.estimates import CONFIDENCE, Estimate, Estimator, Sums
from simulator.evaluation.log import Log
from simulator.evaluation.rejection import Replay
from simulator.inputs.spreadsheet import parse_number, shown


@dataclass(frozen=True, slots=True)
class Report:
    rows: int
    used: int
    left_out: dict[str, int]
    amounts: Amounts | None  # None if rewards are 0 or 1
    confidence: float
    logged_rate: float
    even: Estimate
    weighted: Estimate | None
    weights: dict[str, float]
    arms: dict[str, Estimate]
    replays: Sequence[Replay]
    warnings: list[dict[str, str]]


def parse_weights(texts: Sequence[str], flag: str = "--weight") -> dict[str, float]:
    """
    >>> parse_weights(["a=3", "x=y=1"])
    {'a': 0.75, 'x=y': 0.25}
    """
    weights: dict[str, float] = {}
    for text in texts:
        arm, _, number = text.rpartition("=")
        weight = parse_number(number.strip())
        if not arm or weight is None or weight < 0:
            raise ValueError(f"{flag} takes ARM=NUMBER, from 0 up, not {shown(text)}")
        if arm in weights:
            raise ValueError(f"{flag} names {shown(arm)} twice")
        weights[arm] = weight
    total = sum(weights.values())
    if weights and not 0 < total < math.inf:
        raise ValueError(f"the numbers of {flag} must add up to a finite number above 0")
    return {arm: weight / total for arm, weight in weights.items()}


def parse_split(texts: Sequence[str]) -> dict[str, float]:
    """Each arm's share. An even split gives none, since only the log knows its arms."""
    if list(texts) == ["even"]:
        return {}
    if bare := [text for text in texts if "=" not in text]:
        raise ValueError(
            f"--split takes ARM=NUMBER for each arm, or even alone, not {shown(bare[0])}"
        )
    return parse_weights(texts, "--split")


def assess(log: Log, weights: dict[str, float], replays: Sequence[Replay] = ()) -> Report:
    # An arm that only the weights name is valued as unknown, and stays out of the even split.
    names = list(log.arms | weights)
    sums = Sums(len(names))
    for chunk in log.chunks():
        sums.add(chunk["arm"], chunk["propensity"], chunk["reward"])
    estimator = Estimator(sums, log.cap, by_context=bool(log.contexts or log.context_unread))
    even = estimator.split(np.array([name in log.arms for name in names]) / len(log.arms))
    splits = {"the even split": even}
    weighted = None
    if weights:
        weighted = estimator.split(np.array([weights.get(name, 0.0) for name in names]))
        splits["the given weights"] = weighted
    arms = {name: estimator.single(arm) for arm, name in enumerate(names)}
    warnings = chain(
        support.about_reading(log, names),
        log.about_amounts,
        support.about_rows(log, sums),
        support.about_estimates(splits, arms, log.cap),
        support.about_replays(replays),
    )
    return Report(
        rows=log.rows,
        used=log.used,
        left_out=dict(log.left_out),
        amounts=log.amounts,
        confidence=CONFIDENCE,
        logged_rate=sums.earned * log.cap / log.used,
        even=even,
        weighted=weighted,
        weights=weights,
        arms=arms,
        replays=replays,
        warnings=[{"code": code, "message": message} for code, message in warnings],
    )

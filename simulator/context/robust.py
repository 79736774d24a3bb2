"""Doubly robust estimates (Dudík, Langford and Li, 2011), with the context model as the guess.

A row's score is the model's guess at what a policy earns there, plus the weighted error of its
guess for the logged arm. The rows are dealt at random into folds, and each fold is scored by a
model of the folds before it. So no row is judged by a model that has seen it, and, unlike with
ordinary cross-fitting, no two folds judge each other, which would make the interval too narrow
for a policy that the model picks. Dealing, where the log's own order might do, keeps the estimate
right for a file that is sorted by arm.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from policies.arrays import Floats, Ints
from policies.context.inputs import Contexts
from policies.context.learner import Learner
from simulator.context.simulate import SLICE, lessons
from simulator.evaluation.estimates import TAIL, Interval, beta_quantile
from simulator.evaluation.log import Log

FOLDS = 16
NORMAL = float(ndtri(1 - TAIL))

Rows = tuple[Contexts, Ints, Floats, Floats]  # contexts, arms, propensities and rewards


@dataclass(frozen=True, slots=True)
class Robust:
    dr: Interval
    effective_sample_size: float
    mean_weight: float


class Scores:
    """Sums over rows, for each of P policies. Rewards are in caps, from 0 to 1."""

    def __init__(self, policies: int) -> None:
        self.rows = 0
        # Of the score and its square, the weight and its square, and the guess that no row backs.
        self._sums = np.zeros((5, policies))
        # The most that a row could have scored over its guess, and under it.
        self._swings = np.zeros((2, policies))

    def add(self, expected: Floats, weight: Floats, guess: Floats, reward: Floats) -> None:
        """Shaped [N, P], but `guess` and `reward`, which are the logged arm's, are [N, 1]."""
        score = expected + weight * (reward - guess)
        terms = (score, score**2, weight, weight**2, expected - weight * guess)
        self._sums += [term.sum(axis=0) for term in terms]
        swings = [(weight * (1 - guess)).max(axis=0), (weight * guess).max(axis=0)]
        self._swings = np.maximum(self._swings, swings)
        self.rows += len(reward)

    def estimate(self, policy: int, cap: float) -> Robust:
        total, squares, weights, weight_squares, unbacked = self._sums[:, policy].tolist()
        rows, (up, down) = self.rows, self._swings[:, policy].tolist()
        value = total / rows

        def end(swing: float, level: float) -> float:
            """As for IPS, after one more row that goes against it as far as any could have."""
            mean = (total + value + swing) / (rows + 1)
            variance = ((squares + (value + swing) ** 2) / (rows + 1) - mean**2) / (rows + 1)
            if min(mean, 1 - mean) * mean * (1 - mean) > variance:
                return beta_quantile(mean, variance, level)
            return float(mean + np.copysign(NORMAL * max(variance, 0) ** 0.5, level - 0.5))

        low, high = end(-down, TAIL), end(up, 1 - TAIL)
        # Where the logger never served the policy's arm, there is only the guess to go on.
        if (unseen := 1 - (weights + weight_squares**0.5) / rows) > 0:
            guessed = min(max(unbacked / (rows - weights), 0), 1)
            low, high = low - unseen * guessed, high + unseen * (1 - guessed)
        if weight_squares == 0 or rows == 1:
            low, high = 0, 1
        value, low, high = np.clip([value, min(low, value), max(high, value)], 0, 1).tolist()
        size = weights**2 / weight_squares if weight_squares else 0.0
        return Robust(Interval(value, low, high).times(cap), size, weights / rows)


def doubly_robust(
    log: Log, splits: Floats, on_rows: Callable[[int], None] = lambda _: None
) -> list[Robust]:
    """Of each split, given as a row of shares, and last of the model's best arm in each context.

    An arm with no usable row is never the best, whatever the model would guess for it.
    """
    scores = Scores(len(splits) + 1)
    tried = np.zeros(splits.shape[1], dtype=np.bool_)
    for chunk in log.chunks():
        tried[chunk["arm"]] = True
    for (_, arm, propensity, reward), known in guesses(log, len(log.arms)):
        guess = np.pad(known, ((0, 0), (0, splits.shape[1] - len(log.arms))))
        chances, logged = best_arms(np.where(tried, guess, -1)), (np.arange(len(arm)), arm)
        scores.add(
            np.column_stack([guess @ splits.T, (chances * guess).sum(axis=1)]),
            np.column_stack([splits.T[arm], chances[logged]]) / propensity[:, None],
            guess[logged][:, None],
            reward[:, None],
        )
        on_rows(scores.rows)
    return [scores.estimate(policy, log.cap) for policy in range(len(splits) + 1)]


def best_arms(guess: Floats) -> Floats:
    """The chance of each arm in each row. Equals share it."""
    best = guess == guess.max(axis=1, keepdims=True)
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def guesses(log: Log, arms: int) -> Iterator[tuple[Rows, Floats]]:
    """Every row once, with each arm's mean reward by a model that has not seen it."""
    assert log.contexts is not None
    features, learner, learned = log.contexts.features, Learner(), 0
    for fold in range(FOLDS):
        model = learner.fit(features, arms) if learned else None
        for rows in _fold(log, fold):
            contexts, arm, _, reward = rows
            guess = model.predict(contexts).mean if model else np.zeros((len(arm), arms))
            yield rows, guess.clip(0, 1)
            if fold < FOLDS - 1:
                learner.learn(features, lessons(contexts, arm, reward, learned))
                learned += len(arm)


def _fold(log: Log, fold: int) -> Iterator[Rows]:
    assert log.contexts is not None
    dealer, start = np.random.default_rng(0), 0
    for chunk in log.chunks():
        # The first folds are the smallest, since the model has yet to learn.
        own = np.flatnonzero((FOLDS * np.sqrt(dealer.random(len(chunk)))).astype(int) == fold)
        rows = log.contexts.rows(start, len(chunk))
        start += len(chunk)
        for first in range(0, len(own), SLICE):
            part = own[first : first + SLICE]
            arm, propensity, reward = (chunk[key][part] for key in ("arm", "propensity", "reward"))
            yield log.contexts.contexts(rows[part]), arm.astype(np.int64), propensity, reward

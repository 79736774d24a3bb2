"""How large each group of effects is likely to be, given the evidence about all the groups."""

from enum import IntEnum

import numpy as np

from policies.arrays import Floats, Ints

# A size is a variance, over the square of a typical effect. These are the ones that are weighed,
# and the first stands for "off".
GRID = np.geomspace(1e-4, 30.0, 20)
USUAL, WIDTH = 0.1, 1.5  # the median of a size that is on, and the spread of its logarithm

# Kinds of problem: the odds of each, the chance that a feature is on in it, and its size then.
# Many features that each show little evidence can together show that all of them matter.
PROBLEMS = ((2.0, 0.05, USUAL), (1.0, 0.3, USUAL), (0.3, 0.9, USUAL), (0.3, 0.9, 1.5))


class Kind(IntEnum):
    PRESUMED = 0  # an arm's constant, its proportion of the base rate, or a newcomer
    PLAIN = 1  # a category, a vector, or a number's slope
    FINE = 2  # a number's bends, or two categories together


def expected_sizes(logs: Floats, kinds: Ints) -> Floats:
    """`logs` is each group's log likelihood at each size, shaped [groups, GRID]."""
    likelihoods = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200.0))
    joint = likelihoods[:, None, :] * _PRIORS[kinds]  # [groups, PROBLEMS, GRID]
    marginal = joint.sum(axis=2)
    log_odds = np.log([odds for odds, _, _ in PROBLEMS]) + np.log(marginal).sum(axis=0)
    chances = np.exp(log_odds - log_odds.max())
    return np.asarray((joint @ GRID / marginal) @ chances / chances.sum())


def _prior(on: float, median: float) -> Floats:
    heights = np.exp(-0.5 * (np.log(GRID / median) / WIDTH) ** 2) + 1e-6
    chances: Floats = on * heights / heights.sum()
    chances[0] += 1.0 - on
    return chances


_PRIORS = np.array(
    [
        [_prior(1.0, USUAL) for _ in PROBLEMS],
        [_prior(on, size) for _, on, size in PROBLEMS],
        [_prior(on / 2, size) for _, on, size in PROBLEMS],
    ]
)

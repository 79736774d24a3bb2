"""The mean amount of each arm's sales, shrunk towards the other arms'.

A sale is a decision that counts for more than 0. Every prior is relative to the sales seen, so the
cap matters only to amounts that come near it.
"""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, total
from policies.evidence.pooling import CAUTION

# Variances are over the square of a mean sale, so that they mean the same at any price.
APART = 0.02  # the variance between arms whose sales look alike
UNSEEN = 3.0  # added for an arm with no sale, which may be the dear one. A few sales remove it
ESCAPE = 4.0  # how fast an arm that lies away from the centre is freed from it
LENT_SALES = 60.0  # what the scatter of all the arms' sales is worth, in an arm's own
LEAST_SCATTER = 0.2  # of an arm's first sale, so that a few equal sales prove little
HIDDEN_TAIL = 4.0  # how much that scatter is widened for large sales that have yet to come
SPENT = 3.0  # sales that do not count in a scatter: more than 1 stands in for Student's tails
MOST_SPENT = 8.0  # beyond each arm's first, in all the arms together
_TRACE = 1e-12  # of a sale of half the cap, which is all that is known until there is a real one


class Sales(NamedTuple):
    """What is believed of each arm's sales, shaped [..., K]."""

    mean: Floats
    scatter: Floats  # the variance of one sale
    weight: Floats  # the sales that the mean rests on, its prior's included

    @property
    def variance(self) -> Floats:
        """Of the mean."""
        return self.scatter / self.weight

    @property
    def cautious(self) -> Floats:
        """What awaited sales are expected to bring: a little under the mean."""
        return np.asarray(self.mean / (1.0 + CAUTION * np.sqrt(self.variance) / self.mean))

    def after(self, awaited: Floats) -> "Sales":
        weight = self.weight + awaited
        mean = (self.weight * self.mean + awaited * self.cautious) / weight
        return Sales(mean, self.scatter, weight)


def shrunk_sales(sales: Floats, counted: Floats, squares: Floats) -> Sales:
    """From each arm's number of sales, their sum and their sum of squares.

    One order of 0.9 among 19 of 0.01 moves an arm less than twenty orders with the same sum:

    >>> sales, counted = np.array([20.0, 200.0]), np.array([1.09, 2.0])
    >>> shrunk_sales(sales, counted, np.array([0.812, 0.02])).mean.round(3).tolist()
    [0.043, 0.01]
    >>> shrunk_sales(sales, counted, np.array([0.06, 0.02])).mean.round(3).tolist()
    [0.054, 0.01]
    """
    # Rounding can leave a sum over its number of sales, or squares under the least possible.
    sales = np.maximum(sales + _TRACE**2, counted)
    own = counted / sales
    padded = sales + 1.0
    # Votes level off, or the leader's traffic would make its own sales the prior of every arm.
    vote = sales / padded
    centre = (total(vote * own) + _TRACE / 2) / (total(vote) + _TRACE)
    room = 1.0 - centre + _TRACE  # amounts near the cap can hardly differ
    rough = (counted + centre) / padded
    square, away = rough * rough, (rough - centre) ** 2

    deviations = np.maximum(squares - counted * own, 0.0)
    freedom = np.maximum(sales - SPENT, 0.0)
    # Many arms with two or three sales each show the scatter too, or it would be far overstated.
    scattered = total(np.maximum(sales - 1.0, 0.0)) - MOST_SPENT
    everyone = np.maximum(total(freedom), scattered) + 1.0
    usual = (total(deviations / square) + room) / everyone
    # Most samples of a long tail miss its end, and the more so the wider and fewer they are.
    usual = usual * (1.0 + HIDDEN_TAIL * usual / everyone**0.5)
    # Lying away from the centre may be chance, unless the arm is simply far cheaper than the rest.
    deviations += np.minimum(away, square)
    # A long tail may show first in other arms, but their steadiness is no promise of this one's.
    scatter = np.maximum(
        (deviations + square * (LENT_SALES * usual)) / (freedom + LENT_SALES),
        (deviations + square * (LEAST_SCATTER * room)) / (freedom + 1.0),
    )

    unit = centre * centre * room
    between = unit * APART + unit * UNSEEN / (1.0 + sales * sales) + ESCAPE * away
    prior = scatter / between
    weight = sales + prior
    return Sales((counted + prior * centre) / weight, scatter, weight)

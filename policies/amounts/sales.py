"""The mean amount of each arm's sales, shrunk towards the other arms'.

A sale is a decision that counts for more than 0. Every prior is relative to the sales seen, so the
cap matters only to amounts that come near it.
"""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats
from policies.evidence.pooling import CAUTION

HALF_VOTE = 2.0  # the sales at which an arm has half of its full say in the centre
LENT_SALES = 8.0  # how many of an arm's own sales the scatter of all the arms' is worth
WIDE_SALES = 1.0  # and a scatter as wide as the mean, so that a few equal sales prove little
APART = 0.3  # the least variance between arms, over the centre's square
SPREAD = 1.0
OWN = 1.0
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
    wide = sales.ndim > 1

    def total(values: Floats) -> Floats:
        summed: Floats = values.sum(axis=-1, keepdims=wide)
        return summed

    sales = np.maximum(sales, counted) + _TRACE**2
    own = counted / sales
    vote = sales / (sales + HALF_VOTE)
    votes = total(vote) + _TRACE
    centre = (total(vote * own) + _TRACE / 2) / votes
    rough = (counted + centre) / (sales + 1.0)
    square = rough * rough
    deviations = np.maximum(squares - counted * own, 0.0)
    freedom = np.maximum(sales - 1.0, 0.0)
    everyone = total(freedom) + 1.0
    room = 1.0 - centre + _TRACE
    usual = (total(deviations / square) + room) / everyone
    scatter = (deviations + square * (LENT_SALES * usual + WIDE_SALES * room)) / (
        freedom + (LENT_SALES + WIDE_SALES)
    )
    away = (rough - centre) ** 2
    between = OWN * away + (
        centre * centre * room * (APART + 1.0 / (everyone + 1.0))
        + SPREAD * total(vote * away) / votes
    )
    prior = scatter / between
    weight = sales + prior
    return Sales((counted + prior * centre) / weight, scatter, weight)

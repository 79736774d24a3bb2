"""The evidence of amounts, whose mean is conversion times the mean amount of a sale."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from policies.amounts.sales import Sales, shrunk_sales
from policies.arrays import Floats
from policies.beta.belief import BetaBelief
from policies.evidence.counts import Evidence
from policies.evidence.pooling import expected, pooled_posteriors

LEAST_SHAPE = 0.15  # a seeded experiment's draws are biased for a Beta parameter under 0.1
_SLIVER = 1e-12  # keeps a mean off 0 and 1, and a variance off 0


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class AmountEvidence(Evidence):
    """With x a decision's counted amount in caps, `counted` sums x and `squares` sums x².

    `successes` are the decisions with x over 0. `posterior` and the priors are about that
    conversion, and `belief` is about the mean of x. The second arm converts less and earns more:

    >>> conversions = Evidence.from_counts([100, 50], [900, 950])
    >>> evidence = AmountEvidence.of(conversions, counted=[10, 20], squares=[1, 8])
    >>> evidence.posterior.mean.round(2).tolist(), evidence.belief.mean.round(2).tolist()
    ([0.1, 0.05], [0.01, 0.02])
    """

    counted: Floats
    squares: Floats

    @classmethod
    def of(cls, evidence: Evidence, counted: ArrayLike, squares: ArrayLike) -> Self:
        """The evidence of conversion, with its amounts."""
        return cls(
            *(getattr(evidence, name) for name in _COUNTS),
            counted=np.asarray(counted, dtype=np.float64),
            squares=np.asarray(squares, dtype=np.float64),
        )

    @property
    def belief(self) -> BetaBelief:
        return BetaBelief(*self.pooled())

    def pooled(self) -> tuple[Floats, Floats]:
        return _product(*pooled_posteriors(self), self.sales)

    def outlook(self) -> tuple[Floats, Floats, Floats]:
        alpha, beta = pooled_posteriors(self)
        sales = self.sales
        if self.awaited is not None:
            won, lost = expected(self, self.awaited, alpha, beta)
            alpha, beta, sales = alpha + won, beta + lost, sales.after(won)
        return *_product(alpha, beta, sales), sales.mean

    def after(self, awaited: Floats) -> Self:
        won, lost = expected(self, awaited, *pooled_posteriors(self))
        sales = self.sales
        amount = sales.cautious
        return replace(
            self,
            successes=self.successes + won,
            failures=self.failures + lost,
            counted=self.counted + won * amount,
            squares=self.squares + won * np.minimum(amount * amount + sales.scatter, amount),
            awaited=None,
        )

    @property
    def sums(self) -> Floats:
        return np.stack([self.successes, self.failures, self.counted, self.squares])

    def without(self, sums: Floats) -> Self:
        successes, failures, counted, squares = np.maximum(self.sums - sums, 0.0)
        # Refunds of the earlier sales come off what is left, which must still be possible.
        counted = np.minimum(counted, successes)
        squares = np.clip(squares, counted**2 / np.maximum(successes, _SLIVER), counted)
        return replace(
            self, successes=successes, failures=failures, counted=counted, squares=squares
        )

    @property
    def squared(self) -> Floats:
        return self.squares

    @property
    def sales(self) -> Sales:
        return shrunk_sales(self.successes, self.counted, self.squares)

    @property
    def rewards(self) -> Floats:
        return self.counted

    @property
    def scale(self) -> Floats:
        """The mean sale, weighted by amount, so that it bounds the variance as 1 does a rate's."""
        squares, counted = (
            sums.sum(axis=-1, keepdims=True) + _SLIVER**2 for sums in (self.squares, self.counted)
        )
        return np.asarray(squares / counted)


_COUNTS = [field.name for field in fields(Evidence)]


def _product(alpha: Floats, beta: Floats, sales: Sales) -> tuple[Floats, Floats]:
    """The Beta with the mean and variance of a conversion of Beta(alpha, beta) times a sale."""
    size = alpha + beta
    mean = np.minimum(alpha / size * sales.mean, 1.0 - _SLIVER)
    rest = 1.0 - mean
    # Variances are over the mean's square.
    of_rate, of_sale = beta / (alpha * (size + 1.0)), sales.variance / (sales.mean * sales.mean)
    variance = of_rate + of_sale + of_rate * of_sale + _SLIVER
    size = np.maximum(rest / (mean * variance) - 1.0, LEAST_SHAPE / np.minimum(mean, rest))
    return mean * size, rest * size

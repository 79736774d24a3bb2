"""All that a policy may know: counts and priors, with the arms on the last axis."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from policies.arrays import Bools, Floats, Ints
from policies.belief import Belief
from policies.beta.belief import BetaBelief
from policies.evidence.pooling import expected, pooled_posteriors


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """The evidence of one experiment, shaped [K], or of many at once, shaped [..., K].

    `successes` and `failures` may be fractions. `issued` counts decisions, rewarded or not.
    `awaited` is the trials that pending decisions are expected to add, if there are any.
    The priors and `has_prior` need only broadcast against the counts; an unset prior is 1.0.

    >>> evidence = Evidence.from_counts([3, 0, 1], [1, 2, 1])
    >>> evidence.posterior.alpha.tolist(), evidence.posterior.beta.tolist()
    ([4.0, 1.0, 2.0], [2.0, 3.0, 2.0])
    >>> evidence.take([2, 0]).trials.tolist()
    [2.0, 4.0]
    """

    successes: Floats
    failures: Floats
    issued: Floats
    prior_alpha: Floats
    prior_beta: Floats
    has_prior: Bools
    awaited: Floats | None = None

    @classmethod
    def from_counts(
        cls,
        successes: ArrayLike,
        failures: ArrayLike,
        issued: ArrayLike | None = None,
        *,
        prior_alpha: ArrayLike | None = None,
        prior_beta: ArrayLike | None = None,
        awaited: ArrayLike | None = None,
    ) -> Self:
        """Copy plain counts. By default no reward is pending and no arm has its own prior."""
        won, lost = np.array(successes, dtype=np.float64), np.array(failures, dtype=np.float64)
        ones = np.ones(won.shape[-1])
        alpha, beta = (
            ones * np.asarray(1.0 if prior is None else prior, dtype=np.float64)
            for prior in (prior_alpha, prior_beta)
        )
        return cls(
            successes=won,
            failures=lost,
            issued=won + lost if issued is None else np.array(issued, dtype=np.float64),
            prior_alpha=alpha,
            prior_beta=beta,
            has_prior=np.full(alpha.shape, prior_alpha is not None or prior_beta is not None),
            awaited=None if awaited is None else np.array(awaited, dtype=np.float64),
        )

    @property
    def posterior(self) -> BetaBelief:
        """Of the rate of success, for what is particular to the Beta. The rest ask `belief`."""
        return BetaBelief(self.prior_alpha + self.successes, self.prior_beta + self.failures)

    @property
    def belief(self) -> Belief:
        return self.posterior

    def pooled(self) -> tuple[Floats, Floats]:
        """The Beta of each arm's mean reward, under a prior learned from all the arms."""
        return pooled_posteriors(self)

    def outlook(self) -> tuple[Floats, Floats, Floats | None]:
        """`pooled` as the awaited trials should leave it, and a success's worth unless it is 1."""
        alpha, beta = pooled_posteriors(self)
        if self.awaited is None:
            return alpha, beta, None
        won, lost = expected(self, self.awaited, alpha, beta)
        return alpha + won, beta + lost, None

    def after(self, awaited: Floats) -> Self:
        """As if these trials had come as expected, and no more were awaited."""
        won, lost = expected(self, awaited, *pooled_posteriors(self))
        successes, failures = self.successes + won, self.failures + lost
        return replace(self, successes=successes, failures=failures, awaited=None)

    @property
    def sums(self) -> Floats:
        """All that rewards have added up to, a row for each sum."""
        return np.stack([self.successes, self.failures])

    def without(self, sums: Floats) -> Self:
        """Less some earlier `sums`."""
        successes, failures = np.maximum(self.sums - sums, 0.0)
        return replace(self, successes=successes, failures=failures)

    @property
    def rewards(self) -> Floats:
        """The sum of each arm's rewards."""
        return self.successes

    @property
    def squared(self) -> Floats:
        """The sum of the squares of each arm's rewards."""
        return self.successes

    @property
    def scale(self) -> Floats | float:
        """What a success is typically worth, in all the arms together."""
        return 1.0

    @property
    def trials(self) -> Floats:
        return self.successes + self.failures

    @property
    def arms(self) -> int:
        return int(self.successes.shape[-1])

    @property
    def leading_shape(self) -> tuple[int, ...]:
        """The shape of a draw: () for one experiment."""
        return self.successes.shape[:-1]

    def take(self, indices: Sequence[int] | Ints) -> Self:
        """Only the given arms, in the given order."""
        return self._select((..., np.asarray(indices, dtype=np.int64)))

    def rows(self, mask: Bools) -> Self:
        """Only the experiments that a mask over the leading axes picks."""
        return self._select(mask)

    def _select(self, index: Any) -> Self:
        shape = self.successes.shape
        chosen = {
            field.name: np.broadcast_to(array, shape)[index]
            for field in fields(self)
            if (array := getattr(self, field.name)) is not None
        }
        return type(self)(**chosen)

"""What policies and reports may ask about the arms, whatever a reward is."""

from typing import Protocol

from policies.arrays import Floats
from policies.randomness import Rng


class Belief(Protocol):
    """A distribution over each arm's mean reward. Every answer is shaped [..., K]."""

    @property
    def mean(self) -> Floats: ...

    @property
    def spread(self) -> Floats:
        """The standard deviation."""

    def quantile(self, level: Floats | float) -> Floats:
        """The mean reward under which `level` of the mass lies."""

    def interval(self) -> tuple[Floats, Floats]:
        """The ends of the central 95%."""

    def probability_best(self) -> Floats:
        """The chance that each arm has the highest mean reward."""

    def comparison(self) -> tuple[Floats, Floats]:
        """For one experiment: `probability_best`, and each arm's expected loss.

        That is the reward a decision that settling on the arm is expected to give up.
        """

    def scores(self, rng: Rng) -> Floats:
        """One draw for each arm, on any increasing scale: only their order has meaning."""

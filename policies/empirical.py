"""The ground shared by policies that rank arms by their observed rate, ignoring priors."""

from typing import ClassVar

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence


class EmpiricalPolicy(Policy):
    """A policy that needs each arm's rate, which an arm with no reward yet does not have."""

    warm_start: ClassVar[bool] = True

    def index(self, evidence: Evidence) -> Floats:
        """Each arm's score. The score of an arm with no trials is never read."""
        return evidence.rewards / evidence.trials

    def leader(self, evidence: Evidence) -> Ints:
        """The least-issued arm that has no trials, or else the first with the highest index."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            index = self.index(evidence)
        untried = evidence.trials == 0
        if untried.any():
            turn = np.where(untried, -evidence.issued, -np.inf)
            index = np.where(untried.any(axis=-1, keepdims=True), turn, index)
        return np.asarray(index.argmax(axis=-1))

    def reads_issued(self, evidence: Evidence) -> bool:
        # A lone untried arm leads however often it was issued.
        return bool(((evidence.trials == 0).sum(axis=-1) > 1).any())

"""The ground shared by policies that score each arm's posterior and take the highest."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from policies.arrays import Floats
from policies.base import Policy, certainly
from policies.evidence.counts import Evidence


class PosteriorIndexPolicy(Policy):
    """A prior gives every arm a score from the start, so these need no warm start."""

    randomised: ClassVar[bool] = False

    @abstractmethod
    def index(self, evidence: Evidence) -> Floats:
        """Each arm's score."""

    def probabilities(self, evidence: Evidence) -> Floats:
        return certainly(np.asarray(self.index(evidence).argmax(axis=-1)), evidence.arms)

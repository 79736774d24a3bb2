"""The ground shared by policies that score each arm's posterior and take the highest."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from policies.base import Policy, certainly
from policies.evidence.counts import Beliefs, Floats


class PosteriorIndexPolicy(Policy):
    """A prior gives every arm a score from the start, so these need no warm start."""

    randomised: ClassVar[bool] = False

    @abstractmethod
    def index(self, beliefs: Beliefs) -> Floats:
        """Each arm's score."""

    def probabilities(self, beliefs: Beliefs) -> Floats:
        return certainly(np.asarray(self.index(beliefs).argmax(axis=-1)), beliefs.arms)

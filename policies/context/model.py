"""A fitted model: what it predicts, and what it says of the features."""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Bools, Floats
from policies.context.columns import Columns
from policies.context.importance import importance
from policies.context.inputs import Contexts, Feature
from policies.context.posterior import Posterior
from policies.context.prediction import Prediction
from policies.context.table import resized, starts, tabulate, untabulate

# A large model keeps fewer recent contexts, so that predicting them all stays cheap.
EFFORT, FEWEST = 5 * 10**8, 32
NUMBERS = 2**20  # that a prediction holds in one array


class Model:
    """It never changes, so any thread may use it while the learner goes on."""

    def __init__(
        self, features: Sequence[Feature], columns: Columns, posterior: Posterior, recent: Floats
    ) -> None:
        self._features, self._columns, self._posterior = tuple(features), columns, posterior
        # About the multiplications for one context.
        self.cost: int = (2 * len(posterior.own) + 1) * columns.count**2
        self._recent = recent[-max(FEWEST, EFFORT // self.cost) :]

    @property
    def recent(self) -> Contexts:
        """The latest contexts learned from, to give to `predict`. Categories are not in text."""
        return untabulate(self._features, resized(self._recent, starts(self._features)[-1]))

    def predict(self, contexts: Contexts) -> Prediction:
        return self._predict(self._columns.encode(tabulate(self._features, contexts)))

    def overall(self) -> Prediction:
        """Each arm's mean reward if it were shown in all the recent contexts, shaped [1, K]."""
        design = self._columns.encode(self._recent)
        if not len(design):
            return self._predict(np.eye(1, self._columns.count))
        return self._predict(design.mean(axis=0, keepdims=True))

    def importance(self, active: Bools) -> tuple[Floats, Floats]:
        """For each feature: the share of best arms that it changes, and the reward that gains."""
        shares = np.zeros((2, len(self._features)))
        if len(self._recent) and active.any():
            design = self._columns.encode(self._recent)
            doubt, coefficients = self._predict(design).doubt, self._posterior.coefficients
            found = importance(self._columns, design, coefficients[:, active], doubt[:, active])
            shares[:, : found.shape[1]] = found
        return shares[0], shares[1]

    def _predict(self, design: Floats) -> Prediction:
        posterior = self._posterior
        step = NUMBERS // posterior.means.size
        if len(design) <= step:
            variance, doubt = posterior.variances(design)
        else:
            parts = np.split(design, range(step, len(design), step))
            variance, doubt = np.concatenate([posterior.variances(part) for part in parts], axis=1)
        return Prediction(design @ posterior.coefficients, variance, doubt)

"""A fitted model: what it predicts, and what it says of the features."""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Bools, Floats
from policies.context.columns import Columns
from policies.context.inputs import Contexts, Feature
from policies.context.posterior import Posterior
from policies.context.prediction import Prediction
from policies.context.table import resized, starts, tabulate, untabulate


class Model:
    """It never changes, so any thread may use it while the learner goes on."""

    def __init__(
        self, features: Sequence[Feature], columns: Columns, posterior: Posterior, recent: Floats
    ) -> None:
        self._features, self._columns, self._posterior = tuple(features), columns, posterior
        self._recent = recent
        # About the multiplications for one context.
        self.cost: int = (2 * len(posterior.own) + 1) * columns.count**2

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
        changed, gain = np.zeros((2, len(self._features)))
        if not len(self._recent) or not active.any():
            return changed, gain
        design = self._columns.encode(self._recent)
        coefficients = self._posterior.coefficients[:, active]
        scores, rows = design @ coefficients, np.arange(len(design))
        centred = design - design.mean(axis=0)
        for index, span in enumerate(self._columns.spans):
            blind = (scores - centred[:, span] @ coefficients[span]).argmax(axis=1)
            loss = scores.max(axis=1) - scores[rows, blind]
            changed[index], gain[index] = np.mean(loss > 0), loss.mean()
        return changed, gain

    def _predict(self, design: Floats) -> Prediction:
        return Prediction(design @ self._posterior.coefficients, *self._posterior.variances(design))

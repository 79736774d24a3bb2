from typing import ClassVar, Literal

from pydantic import Field

from policies.arrays import Floats
from policies.bayesian import PosteriorIndexPolicy
from policies.evidence.counts import Evidence
from policies.evidence.pending import anticipated


class BayesUcb(PosteriorIndexPolicy):
    """Choose the highest posterior quantile at 1 − delta.

    Unset, delta is 1/(t + 2) after t trials in all, so doubt counts for more as time passes.
    Here 1 of 2 beats 60 of 100, but not by the median:

    >>> evidence = Evidence.from_counts([60, 1], [40, 1])
    >>> BayesUcb().probabilities(evidence).tolist()
    [0.0, 1.0]
    >>> BayesUcb(delta=0.5).probabilities(evidence).tolist()
    [1.0, 0.0]

    Kaufmann, Cappé and Garivier (2012), "On Bayesian upper confidence bounds for bandit
    problems".
    """

    name: Literal["bayes_ucb"] = "bayes_ucb"
    delta: float | None = Field(default=None, ge=1e-12, lt=1)

    number: ClassVar[int] = 6
    counts_pending: ClassVar[bool] = True

    def index(self, evidence: Evidence) -> Floats:
        evidence = anticipated(evidence)
        delta = self.delta or 1 / (evidence.trials.sum(axis=-1, keepdims=True) + 2)
        return evidence.belief.quantile(1 - delta)

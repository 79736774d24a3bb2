from typing import ClassVar, Literal

from pydantic import Field

from policies.arrays import Floats
from policies.bayesian import PosteriorIndexPolicy
from policies.evidence.counts import Evidence
from policies.evidence.pending import anticipated


class MeanStd(PosteriorIndexPolicy):
    """Choose the highest posterior mean plus c standard deviations.

    A heuristic with no paper behind it. Unlike Bayes-UCB's, its bonus does not grow with time,
    so an unlucky best arm can be dropped for good.

    >>> evidence = Evidence.from_counts([60, 1], [40, 1])
    >>> MeanStd().index(evidence).round(3).tolist()
    [0.695, 0.947]
    """

    name: Literal["mean_std"] = "mean_std"
    c: float = Field(default=2.0, ge=0, le=1000)

    number: ClassVar[int] = 7
    counts_pending: ClassVar[bool] = True

    def index(self, evidence: Evidence) -> Floats:
        belief = anticipated(evidence).belief
        return belief.mean + self.c * belief.spread

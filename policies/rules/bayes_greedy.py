from typing import ClassVar, Literal

from policies.arrays import Floats
from policies.bayesian import PosteriorIndexPolicy
from policies.evidence.counts import Evidence


class BayesGreedy(PosteriorIndexPolicy):
    """Choose the highest posterior mean.

    It is the best last decision, and gives no thought to learning. The prior tempers small
    samples, so 1 of 1 (a mean of 2/3) loses to 80 of 100:

    >>> BayesGreedy().probabilities(Evidence.from_counts([1, 80], [0, 20])).tolist()
    [0.0, 1.0]

    The myopic rule of Berry and Fristedt (1985), "Bandit problems".
    """

    name: Literal["bayes_greedy"] = "bayes_greedy"

    number: ClassVar[int] = 5

    def index(self, evidence: Evidence) -> Floats:
        return evidence.belief.mean

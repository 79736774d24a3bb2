from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from policies.arrays import Floats, Ints
from policies.base import Policy, certainly
from policies.evidence.counts import Evidence
from policies.planner.table import Tables, check_size

_TABLES = Tables()


class Optimal(Policy):
    """Follow the exact plan for `horizon` decisions, then choose the highest posterior mean.

    No policy earns more over those decisions, on average under the priors, if each reward
    comes before the next decision. It explores only while there is time to profit:

    >>> evidence = Evidence.from_counts([5, 0], [4, 0])
    >>> [Optimal(horizon=horizon).probabilities(evidence).tolist() for horizon in (10, 30)]
    [[1.0, 0.0], [0.0, 1.0]]

    Bellman (1956), "A problem in the sequential design of experiments".
    """

    name: Literal["optimal"] = "optimal"
    horizon: int = Field(ge=1, description="How many decisions to plan for, in all. Required.")

    number: ClassVar[int] = 8
    randomised: ClassVar[bool] = False
    slow: ClassVar[bool] = True

    def check_arms(self, arms: int, fractional: bool) -> None:
        if fractional:
            raise ValueError(
                "optimal plans over whole successes and failures, and these settings "
                "make fractions of them; use another policy"
            )
        check_size(arms, self.horizon)

    def probabilities(self, evidence: Evidence) -> Floats:
        arm = np.asarray(evidence.belief.mean.argmax(axis=-1))
        whole = (evidence.successes % 1 == 0) & (evidence.failures % 1 == 0)
        planned = np.asarray(whole.all(axis=-1) & (evidence.trials.sum(axis=-1) < self.horizon))
        if evidence.arms > 1 and planned.any():
            arm[planned] = self._moves(evidence.rows(planned))
        return certainly(arm, evidence.arms)

    def _moves(self, evidence: Evidence) -> Ints:
        successes, failures = (
            evidence.successes.astype(np.int64),
            evidence.failures.astype(np.int64),
        )
        alpha, beta = evidence.prior_alpha, evidence.prior_beta
        moves = np.full(len(successes), -1)
        # Rows nearly always share their priors, and then this is one pass.
        while (left := moves < 0).any():
            row = left.argmax()
            alike = ((alpha == alpha[row]) & (beta == beta[row])).all(axis=-1)
            table = _TABLES.get(tuple(alpha[row].tolist()), tuple(beta[row].tolist()), self.horizon)
            moves[alike] = table.move(successes[alike], failures[alike])
        return moves

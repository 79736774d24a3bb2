"""What the context model is given: features, their values, and what decisions have taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from policies.arrays import Floats, Ints


class Feature(NamedTuple):
    type: Literal["category", "number", "vector"]
    size: int = 1


# One feature's values in N contexts. A category's are text, or None where it is missing. Numbers
# are shaped [N] and vectors [N, size], with NaN where they are missing.
Values = Sequence[str | None] | Floats
Contexts = Sequence[Values]  # in the order of the features


@dataclass(frozen=True, slots=True, eq=False)
class Lessons:
    """N changes to what is known of single decisions, in the order in which they were recorded.

    A click under explicit feedback is one lesson, with 1 in all four sums. Where only successes are
    reported, the trial and the success come apart, in either order. A refund takes from the
    rewards, and a late cancel takes its trial back.
    """

    contexts: Contexts
    arms: Ints
    positions: Ints  # of each one's decision, among the experiment's decisions
    levels: Floats  # the half-lives that had gone by at each one's decision
    trials: Floats
    successes: Floats
    rewards: Floats  # from 0 to 1 for a decision: for amounts, in caps
    squares: Floats  # of a decision's reward

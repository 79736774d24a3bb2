"""Many decisions at once by a policy that counts pending ones, as the agent makes a batch."""

from dataclasses import replace

import numpy as np

from policies.arrays import Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog, lasts


def deal(
    policy: Policy, evidence: Evidence, backlog: Backlog, count: int, generator: np.random.Generator
) -> Ints:
    """Each arm's part of `count` decisions with no reward between them, shaped [runs, K]."""
    pulls = np.zeros(evidence.successes.shape, dtype=np.int64)
    runs, left = np.arange(len(pulls)), np.full(len(pulls), count)
    while len(runs):
        evidence = replace(evidence, awaited=backlog.awaited())
        chances = policy.probabilities(evidence)
        chances = chances / chances.sum(axis=-1, keepdims=True)
        steps = np.minimum(lasts(evidence, chances, backlog, policy.randomised), left)
        dealt = generator.multinomial(steps.astype(np.int64), chances)
        pulls[runs] += dealt
        backlog = backlog.after(dealt.astype(np.float64))
        going = left > steps
        runs, left = runs[going], (left - steps)[going]
        if not going.all():
            evidence, backlog = evidence.rows(going), backlog.rows(going)
    return pulls

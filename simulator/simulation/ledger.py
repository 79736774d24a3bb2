"""The counts of many runs side by side, and what of them the policy has been told."""

from collections import deque

import numpy as np

from policies.arrays import Bools, Floats, Ints
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog, kept
from simulator.inputs.means import PriorMeans
from simulator.simulation.scenario import Scenario

Outcomes = tuple[Floats | Bools, ...]  # what some decisions add to each of a ledger's sums


class Ledger:
    """Counts are shaped [K, runs], so that numpy's inner loops run over runs, not a few arms."""

    SUMS = 2  # successes and failures

    def __init__(self, scenario: Scenario, arms: int, runs: int, counts_pending: bool) -> None:
        self.issued, *self.sums = np.zeros((1 + self.SUMS, arms, runs))
        self.successes, self.failures = self.sums[:2]
        self._scenario = scenario
        self._answered = np.zeros((arms, runs))
        self._keeps_backlog = counts_pending and scenario.due(0) > 1
        self._faded_at = 0
        self._priors = np.ones((2, arms))
        self._has_prior = np.zeros(arms, dtype=np.bool_)
        if isinstance(scenario.means, PriorMeans) and scenario.means.told:
            self._priors[:] = np.transpose(scenario.means.priors)
            self._has_prior[:] = True
        # Rewards on their way, oldest first: when they are due, where they go, what they add.
        self._pending: deque[tuple[int, Ints | slice, Outcomes]] = deque()

    def backlog(self, arms: int) -> Backlog | None:
        """None if the policy would not read it, or no decision is ever made while one waits."""
        if not self._keeps_backlog:
            return None
        issued, answered, left = self.issued[:arms].T, self._answered[:arms].T, None
        if self._scenario.half_life is not None:
            left = kept((self.successes + self.failures)[:arms].T, answered)
        return Backlog(issued, answered, issued - answered, left)

    def evidence(self, arms: int) -> Evidence:
        """What the policy knows of the first arms. Counts become evidence here and nowhere else."""
        backlog = self.backlog(arms)
        return Evidence(
            successes=self.successes[:arms].T,
            failures=self.failures[:arms].T,
            issued=self.issued[:arms].T,
            prior_alpha=self._priors[0, :arms],
            prior_beta=self._priors[1, :arms],
            has_prior=self._has_prior[:arms],
            awaited=backlog.awaited() if backlog else None,
        )

    def record(self, decision: int, cells: Ints | slice, outcomes: Outcomes) -> None:
        """Issue decisions at distinct cells of the flattened counts, and send off their rewards."""
        self.issued.ravel()[cells] += outcomes[0] + outcomes[1]
        due = self._scenario.due(decision)
        if due > self._scenario.horizon:
            return
        if self._scenario.batch == 1:
            self._pending.append((due, cells, outcomes))
            return
        if not self._pending or self._pending[-1][0] != due:
            self._pending.append((due, slice(None), tuple(np.zeros((self.SUMS, self.issued.size)))))
        for batch, outcome in zip(self._pending[-1][2], outcomes, strict=True):
            batch[cells] += outcome

    def deliver(self, made: int) -> bool:
        """Count the rewards that are due after that many decisions. False if there are none."""
        if not self._pending or self._pending[0][0] > made:
            return False
        _, cells, outcomes = self._pending.popleft()
        self._fade(made)
        for total, outcome in zip(self.sums, outcomes, strict=True):
            total.ravel()[cells] += outcome
        if self._keeps_backlog:
            self._answered.ravel()[cells] += outcomes[0] + outcomes[1]
        return True

    def _fade(self, made: int) -> None:
        """Only as rewards arrive, so that all of a batch's decisions see the same evidence."""
        if self._scenario.half_life is not None:
            weight = 0.5 ** ((made - self._faded_at) / self._scenario.half_life)
            for total in self.sums:
                total *= weight
            self._faded_at = made

"""The counts of many runs side by side, and what of them the policy has been told."""

from collections import deque

import numpy as np

from policies.arrays import Bools, Floats, Ints
from policies.evidence.counts import Evidence
from policies.evidence.pending import Backlog, kept
from simulator.inputs.means import PriorMeans
from simulator.simulation.scenario import Scenario


class Ledger:
    """Counts are shaped [K, runs], so that numpy's inner loops run over runs, not a few arms."""

    def __init__(self, scenario: Scenario, arms: int, runs: int, counts_pending: bool) -> None:
        self.issued, self.successes, self.failures = np.zeros((3, arms, runs))
        self._scenario = scenario
        self._answered = np.zeros((arms, runs))
        self._keeps_backlog = counts_pending and scenario.due(0) > 1
        self._faded_at = 0
        self._priors = np.ones((2, arms))
        self._has_prior = np.zeros(arms, dtype=np.bool_)
        if isinstance(scenario.means, PriorMeans) and scenario.means.told:
            self._priors[:] = np.transpose(scenario.means.priors)
            self._has_prior[:] = True
        # Rewards on their way, oldest first: when they are due, where they go, wins and losses.
        self._pending: deque[tuple[int, Ints | slice, Floats | Bools, Floats | Bools]] = deque()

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

    def record(
        self, decision: int, cells: Ints | slice, wins: Floats | Bools, losses: Floats | Bools
    ) -> None:
        """Issue decisions at distinct cells of the flattened counts, and send off their rewards."""
        self.issued.ravel()[cells] += wins + losses
        due = self._scenario.due(decision)
        if due > self._scenario.horizon:
            return
        if self._scenario.batch == 1:
            self._pending.append((due, cells, wins, losses))
            return
        if not self._pending or self._pending[-1][0] != due:
            size = self.issued.size
            self._pending.append((due, slice(None), np.zeros(size), np.zeros(size)))
        _, _, batch_wins, batch_losses = self._pending[-1]
        batch_wins[cells] += wins
        batch_losses[cells] += losses

    def deliver(self, made: int) -> bool:
        """Count the rewards that are due after that many decisions. False if there are none."""
        if not self._pending or self._pending[0][0] > made:
            return False
        _, cells, wins, losses = self._pending.popleft()
        self._fade(made)
        self.successes.ravel()[cells] += wins
        self.failures.ravel()[cells] += losses
        if self._keeps_backlog:
            self._answered.ravel()[cells] += wins + losses
        return True

    def _fade(self, made: int) -> None:
        """Only as rewards arrive, so that all of a batch's decisions see the same evidence."""
        if self._scenario.half_life is not None:
            weight = 0.5 ** ((made - self._faded_at) / self._scenario.half_life)
            self.successes *= weight
            self.failures *= weight
            self._faded_at = made

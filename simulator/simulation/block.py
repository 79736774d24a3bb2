"""A block of runs of one policy, advanced in step."""

import numpy as np

from policies import warm_start as opening
from policies.arrays import Bools, Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng
from policies.rules.thompson import Thompson
from simulator.inputs.means import TableMeans
from simulator.simulation.dealing import deal
from simulator.simulation.ledger import Ledger, Outcomes
from simulator.simulation.scenario import Scenario


def batch_cost(scenario: Scenario, policy: Policy) -> float:
    """How many single decisions cost as much as one multinomial for a whole batch."""
    if isinstance(scenario.means, TableMeans):
        return np.inf  # a table rewards each decision from its own row
    # Thompson's probabilities take a quadrature, where its draws need none.
    return 200 if isinstance(policy, Thompson) else 8


class Block:
    """Like the ledger's, its arrays are shaped [K, runs]."""

    LEDGER = Ledger

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        warm_start: bool,
        means: Floats,
        seed: np.random.SeedSequence,
    ) -> None:
        arms, runs = means.shape
        self.made = 0
        self.ledger = self.LEDGER(scenario, arms, runs, policy.counts_pending)
        self.means = np.array(means, order="C")
        self.open_arms = arms if scenario.late_arm is None else arms - 1
        self.reward, self.regret, self.best_total = np.zeros((3, runs))
        self._scenario, self._policy, self._warm_start = scenario, policy, warm_start
        # Two streams, so that a policy's own draws cannot shift the rewards that it meets.
        self._luck, self._choices = (np.random.default_rng(each) for each in seed.spawn(2))
        self._rng = NumpyRng(self._choices)
        self._deals = scenario.batch >= batch_cost(scenario, policy)
        self._chances: Floats | None = None
        self._runs = np.arange(runs)

    @property
    def worth(self) -> Floats:
        """Each arm's mean reward, which is its rate of success while a success pays 1."""
        return self.means

    def advance(self, stop: int) -> None:
        """Play until `stop` decisions are made, which may not pass a turning point."""
        self._turn()
        start, issued = self.made, self.ledger.issued.copy()
        while self.made < stop:
            evidence = self.ledger.evidence(self.open_arms)
            # Arms open at the start or one at a time, so the warm start is brief and in step.
            warming = self._warm_start and not evidence.issued[0].all()
            if self._deals and not warming and not self._policy.reads_issued(evidence):
                self._deal(evidence, stop)
            else:
                self._step(opening.draw(self._policy, evidence, self._rng, warming))
            if self.ledger.deliver(self.made):
                self._chances = None
        worth = self.worth
        best = worth[: self.open_arms].max(axis=0)
        self.regret += ((self.ledger.issued - issued) * (best - worth)).sum(axis=0)
        self.best_total += (stop - start) * best

    def _turn(self) -> None:
        if self.made == self._scenario.late_arm:
            self.open_arms += 1
            self._chances = None
        for change in self._scenario.changes:
            if change.after == self.made:
                self.means[:] = np.array(change.means)[:, None]

    def _step(self, arm: Ints) -> None:
        cells = arm * len(arm) + self._runs
        if isinstance(self._scenario.means, TableMeans):
            wins = self._scenario.means.rewards[self.made].take(arm)
        else:
            wins = self._luck.random(len(arm)) < self.means.take(cells)
        self.ledger.record(self.made, cells, self._pay(arm, wins))
        self.made += 1

    def _pay(self, arm: Ints, wins: Bools) -> Outcomes:
        self.reward += wins
        return wins, ~wins

    def _deal(self, evidence: Evidence, stop: int) -> None:
        """Make at once the decisions that see the same evidence and are rewarded together."""
        batch, delay = self._scenario.batch, self._scenario.delay
        count = min(
            stop - self.made, batch - self.made % batch, batch - (self.made + delay) % batch
        )
        pulls = np.zeros(self.means.shape, dtype=np.int64)
        if backlog := self.ledger.backlog(self.open_arms):
            dealt = deal(self._policy, evidence, backlog, count, self._choices)
        else:
            if self._chances is None:
                chances = self._policy.probabilities(evidence)
                self._chances = chances / chances.sum(axis=-1, keepdims=True)
            dealt = self._choices.multinomial(count, self._chances)
        pulls[: self.open_arms] = dealt.T
        wins = self._luck.binomial(pulls, self.means).astype(np.float64)
        self.ledger.record(self.made, slice(None), self._pay_batch(pulls, wins))
        self.made += count

    def _pay_batch(self, pulls: Ints, wins: Floats) -> Outcomes:
        self.reward += wins.sum(axis=0)
        return wins.ravel(), (pulls - wins).ravel()

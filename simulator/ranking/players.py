"""Who makes the lists: the agent's own ranking, and a baseline that knows nothing of positions."""

from random import Random

import numpy as np

from policies.arrays import Floats, Ints
from policies.base import Policy
from policies.evidence.counts import Evidence
from policies.ranking.evidence import at_first_position
from policies.ranking.exposure import Cells, Exposure, fit, links
from policies.ranking.lists import Ranker

BLIND = "position-blind"


class Player:
    """The counts of each arm at each position. A subclass makes lists from them."""

    def __init__(self, arms: int, positions: int) -> None:
        self.cells = Cells(np.zeros((arms, positions)), np.zeros((arms, positions)))
        self.departed = np.zeros((positions, positions))
        self.lists = 0.0

    def draw(self, count: int, pending: Floats, generator: np.random.Generator) -> Ints:
        """Lists, shaped [count, P]. `pending` counts the entries whose rewards are to come."""
        raise NotImplementedError

    def learn(self, successes: Floats, trials: Floats) -> None:
        self.cells = Cells(self.cells.successes + successes, self.cells.trials + trials)
        self.lists += float(trials[:, 0].sum())

    def fade(self, kept: float) -> None:
        self.cells = Cells(self.cells.successes * kept, self.cells.trials * kept)
        self.departed *= kept
        self.lists *= kept

    def replace(self, arms: Ints) -> None:
        """New arms take the places of these."""
        successes, trials = self.cells.successes, self.cells.trials
        self.departed += links(Cells(successes[arms], trials[arms]), self.exposure())
        successes[arms] = trials[arms] = 0.0

    def exposure(self) -> Exposure:
        return fit(self.cells, self.departed)


class RankingPlayer(Player):
    def __init__(self, arms: int, positions: int, policy: Policy) -> None:
        super().__init__(arms, positions)
        self.policy = policy

    def evidence(self, exposure: Exposure, awaited: Floats | None = None) -> Evidence:
        return Evidence.from_counts(*at_first_position(self.cells, exposure), awaited=awaited)

    def draw(self, count: int, pending: Floats, generator: np.random.Generator) -> Ints:
        (arms, positions), exposure = pending.shape, self.exposure()
        waits = self.policy.counts_pending and pending.any()
        evidence = self.evidence(exposure, pending.dot(exposure.values) if waits else None)
        ranker = Ranker(self.policy, evidence, exposure, range(arms), 0.0, self.lists)
        source = Random(int(generator.integers(2**62)))
        drawn = [arm for _ in range(count) for arm, _ in ranker.draw(source, positions)[0]]
        return np.array(drawn).reshape(count, positions)


class BlindPlayer(Player):
    """Thompson sampling that lists the highest draws, and counts every entry as one trial."""

    def draw(self, count: int, pending: Floats, generator: np.random.Generator) -> Ints:
        arms, positions = pending.shape
        successes, trials = self.cells.successes.sum(axis=1), self.cells.trials.sum(axis=1)
        draws = generator.beta(1 + successes, 1 + trials - successes, (count, arms))
        return np.argsort(-draws, axis=1)[:, :positions]


def new_player(policy: Policy | None, arms: int, positions: int) -> Player:
    """With no policy, the position-blind baseline."""
    return RankingPlayer(arms, positions, policy) if policy else BlindPlayer(arms, positions)

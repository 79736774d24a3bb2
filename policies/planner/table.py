"""The optimal move in every state, solved once and kept for the `optimal` policy."""

from collections import OrderedDict
from threading import Lock

import numpy as np

from policies.arrays import Ints
from policies.planner.induction import Values, best_arms, column, posterior_means
from policies.planner.lattice import Lattice, rank
from policies.planner.limits import SERVER_LIMITS, largest_horizon, require_fit, states

TABLE_STATES = 12_000_000
CACHE_BYTES = 128 * 2**20
CACHE_TABLES = 4096

Priors = tuple[float, ...]


def check_size(arms: int, horizon: int) -> None:
    remedy = "Use that or less, or another policy; `banditd simulate` compares them"
    largest = largest_horizon(arms, TABLE_STATES, SERVER_LIMITS.layer)
    require_fit("the table of the optimal policy", arms, horizon, largest, remedy)


class Table:
    def __init__(self, alpha: Priors, beta: Priors, horizon: int) -> None:
        arms = len(alpha)
        check_size(arms, horizon)
        self._horizon = horizon
        self._starts = np.array([states(arms, decisions) for decisions in range(horizon)])
        self._moves = np.empty(states(arms, horizon), dtype=np.min_scalar_type(arms))
        self.nbytes = self._moves.nbytes + self._starts.nbytes + 64 * arms

        lattice, priors = Lattice(arms, horizon), (column(alpha), column(beta))
        values = Values(lattice, np.ones((arms, 1)), np.zeros((arms, 1)))
        # The first best arm has the highest countdown; argmax across rows is far slower.
        countdown = np.arange(arms, 0, -1, dtype=self._moves.dtype)[:, None]
        for decisions in reversed(range(horizon)):
            moves = self._moves[self._starts[decisions] :]
            for part in lattice.parts(decisions):
                means = posterior_means(lattice, decisions, part, *priors)
                worths = values.worths(decisions, part, means)
                worths.max(axis=0, out=values.layer[part])
                moves[part] = arms - (best_arms(worths) * countdown).max(axis=0)

    def move(self, successes: Ints, failures: Ints) -> Ints:
        """The arm to choose, from counts shaped [..., K] that total less than the horizon."""
        start = self._starts[(successes + failures).sum(axis=-1)]
        return np.asarray(self._moves[start + rank(successes, failures, self._horizon)], np.int64)


class Tables:
    """The most recently used tables, within a budget of memory. Safe across threads."""

    def __init__(self, budget: int = CACHE_BYTES) -> None:
        self._budget = budget
        self._tables: OrderedDict[tuple[Priors, Priors, int], Table] = OrderedDict()
        self._reading, self._solving = Lock(), Lock()

    def get(self, alpha: Priors, beta: Priors, horizon: int) -> Table:
        key = (alpha, beta, horizon)
        if table := self._kept(key):
            return table
        # A burst of first decisions solves once, and holds up no table that is already solved.
        with self._solving:
            table = self._kept(key) or Table(*key)
            with self._reading:
                self._tables[key] = table
                size = sum(kept.nbytes for kept in self._tables.values())
                while size > self._budget or len(self._tables) > CACHE_TABLES:
                    size -= self._tables.popitem(last=False)[1].nbytes
        return table

    def _kept(self, key: tuple[Priors, Priors, int]) -> Table | None:
        with self._reading:
            if key in self._tables:
                self._tables.move_to_end(key)
            return self._tables.get(key)

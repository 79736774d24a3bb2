"""A problem, and the tables of potential rewards that its seeds give."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass

from policies.arrays import MAX_ARMS

Table = list[list[float]]  # the reward that each arm would give, by round and then by arm

MAX_SEEDS = 10_000
MAX_CELLS = 10_000_000


def check_means(means: Sequence[float]) -> None:
    if not 1 <= len(means) <= MAX_ARMS:
        raise ValueError(f"give 1 to {MAX_ARMS:,} means, not {len(means):,}")
    for mean in means:
        if not 0 <= mean <= 1:
            raise ValueError(f"means must be from 0 to 1, not {mean}")


@dataclass(frozen=True)
class ReplayProblem:
    means: tuple[float, ...]
    horizon: int
    seeds: int

    def __post_init__(self) -> None:
        # A mean of amounts that are all at the cap may round to a little over it.
        check_means([min(mean / self.cap, 1) for mean in self.means] if self.cap else self.means)
        if self.horizon < 1:
            raise ValueError(f"the horizon must be at least 1, not {self.horizon}")
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise ValueError(f"seeds must be from 1 to {MAX_SEEDS:,}, not {self.seeds}")
        if (cells := len(self.means) * self.horizon * self.seeds) > MAX_CELLS:
            raise ValueError(
                f"arms × horizon × seeds is {cells:,}, over the limit of {MAX_CELLS:,} table cells"
            )

    @property
    def cap(self) -> float | None:
        """The most that a reward counts as, if rewards are amounts."""
        return None

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(str(arm) for arm in range(len(self.means)))

    def table(self, seed: int) -> Table:
        rng = random.Random(seed)
        return [[int(rng.random() < mean) for mean in self.means] for _ in range(self.horizon)]


def table_hash(table: Table) -> str:
    return hashlib.sha256(json.dumps(table, separators=(",", ":")).encode()).hexdigest()

"""A run: one policy on one seed's table, and what has happened in it so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from policies.registry import parse_policy
from simulator.amounts.cap import check_takes_amounts
from simulator.inputs.problem import ReplayProblem, Table


@dataclass(frozen=True)
class Contestant:
    """All that a replay needs of a policy, whose code runs in the agent."""

    number: int
    label: str
    settings: dict[str, Any]


@dataclass
class Run:
    seed: int
    policy: Contestant
    table: Table
    arms: tuple[str, ...]
    actions: list[int] = field(default_factory=list)
    cap: float | None = None  # if the rewards are amounts

    @property
    def policy_seed(self) -> int:
        return 10_000 + 100 * self.seed + self.policy.number

    @property
    def finished(self) -> bool:
        return len(self.actions) == len(self.table)

    def settings(self) -> dict[str, Any]:
        """Those of its experiment."""
        amounts = {"reward_type": "amount", "reward_cap": self.cap} if self.cap else {}
        seeded = {"policy": self.policy.settings, "seed": self.policy_seed, "warm_start": True}
        return seeded | amounts

    def context(self) -> dict[str, Any] | None:
        """What the agent is told of the next round before it chooses."""
        return None

    def pull(self, arm: int) -> float:
        """Play one round and reveal that arm's cell alone."""
        reward = self.table[len(self.actions)][arm]
        self.actions.append(arm)
        return reward

    def rewards(self) -> list[float]:
        return [row[arm] for row, arm in zip(self.table, self.actions, strict=False)]

    def arm_counts(self) -> tuple[list[int], list[int]]:
        """Each arm's pulls, and its successes."""
        pulls, successes = [0] * len(self.table[0]), [0] * len(self.table[0])
        for arm, reward in zip(self.actions, self.rewards(), strict=True):
            pulls[arm] += 1
            successes[arm] += reward > 0
        return pulls, successes

    def arm_totals(self) -> list[float]:
        totals: list[float] = [0] * len(self.table[0])
        for arm, reward in zip(self.actions, self.rewards(), strict=True):
            totals[arm] += reward
        return totals


def contestants(
    texts: Iterable[str], horizon: int | None = None, amounts: bool = False
) -> list[Contestant]:
    """The named policies, each once, in the order of their numbers."""
    by_label: dict[str, Contestant] = {}
    for text in texts:
        policy = parse_policy(text, horizon)
        if amounts:
            check_takes_amounts(policy)
        contestant = Contestant(policy.number, policy.label, policy.model_dump())
        if by_label.setdefault(contestant.label, contestant) != contestant:
            raise ValueError(f"two different policies would be reported as {contestant.label}")
    return sorted(by_label.values(), key=lambda contestant: (contestant.number, contestant.label))


def plan_runs(problem: ReplayProblem, policies: Sequence[Contestant]) -> list[Run]:
    tables = [problem.table(seed) for seed in range(problem.seeds)]
    arms = problem.arms
    return [
        Run(seed, policy, table, arms, cap=problem.cap)
        for seed, table in enumerate(tables)
        for policy in policies
    ]

"""The exact value of the optimal plan, or of any policy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from policies import warm_start
from policies.arrays import Floats, Ints
from policies.base import Policy, certainly
from policies.evidence.counts import Evidence
from policies.planner.induction import Values, best_arms, column, posterior_means
from policies.planner.lattice import Lattice, rank
from policies.planner.limits import (
    COMMAND_LIMITS,
    SERVER_LIMITS,
    Limits,
    largest_horizon,
    require_fit,
    states,
)
from policies.planner.oracle import best_reward
from policies.planner.request import Move, Plan, PlanRequest
from policies.rules.optimal import Optimal

__all__ = ["COMMAND_LIMITS", "SERVER_LIMITS", "Limits", "check", "plan"]

TREE_DEPTH = 3
# Following the optimal plan under other means, or after a warm start, takes this much more work.
_FOLLOWING_COST = 4
# Probabilities from quadrature can part equal arms by this many times what rounding does.
_POLICY_NOISE = 1000


def check(request: PlanRequest, limits: Limits) -> None:
    """Raise `TooLarge`, at once, if the plan would pass the limits."""
    arms, policy = len(request.arms), request.policy
    if policy is not None and not request.is_optimal:
        what, limit = f"an exact value of {policy.name}", limits.policy
    elif request.means is not None or request.warm_start:
        what, limit = "an exact value of the plan", limits.optimal // _FOLLOWING_COST
    else:
        what, limit = "an exact plan", limits.optimal
    remedy = "For a longer one, estimate with `banditd simulate`"
    require_fit(what, arms, request.horizon, largest_horizon(arms, limit, limits.layer), remedy)
    if policy is not None and not request.is_optimal:
        policy.check_arms(arms, fractional=False)


def plan(
    request: PlanRequest, limits: Limits, on_progress: Callable[[int], None] | None = None
) -> Plan:
    """Solve from the last decision to the first. `on_progress` gets how many are solved."""
    check(request, limits)
    solver = _Solver(request)
    arms = len(request.arms)
    opening: dict[int, _Step] = {}
    for decisions in reversed(range(request.horizon)):
        parts = solver.lattice.parts(decisions)
        if decisions < TREE_DEPTH:
            steps = [solver.explain(decisions, part) for part in parts]
            opening[decisions] = _Step(*(np.hstack(each) for each in zip(*steps, strict=True)))
        else:
            for part in parts:
                solver.solve(decisions, part)
        if on_progress:
            on_progress(request.horizon - decisions)

    tree = _tree(opening, np.zeros((2, arms), dtype=np.int64))
    worths = opening[0].worths[:, 0]
    noise = solver.scale * (1 if request.is_optimal else _POLICY_NOISE)
    return Plan(
        value=tree.value,
        # Rounding alone can take it under 0.
        regret=max(request.horizon * best_reward(request) - tree.value, 0.0),
        best_index=int(best_arms(worths, noise).argmax()),
        arm_values=worths.tolist(),
        tree=tree,
        policy=solver.policy,
        warm_start=solver.warm_start,
        states=states(arms, request.horizon),
    )


class _Step(NamedTuple):
    """For each arm and state: its success rate, its worth and its chance of being chosen."""

    means: Floats
    worths: Floats
    chances: Floats


class _Solver:
    def __init__(self, request: PlanRequest) -> None:
        arms = request.arms
        self.policy: Policy = request.policy or Optimal(horizon=request.horizon)
        self.warm_start = (
            self.policy.warm_start if request.warm_start is None else request.warm_start
        )
        self.lattice = Lattice(len(arms), request.horizon)
        self._ties = request.ties
        self._alpha = column([arm.alpha for arm in arms])
        self._beta = column([arm.beta for arm in arms])
        self._truth = None if request.means is None else column(request.means)
        rewards = (
            column([arm.reward_success for arm in arms]),
            column([arm.reward_failure for arm in arms]),
        )
        self.scale = float(np.abs(rewards).max())
        # The plan chooses by what it expects to earn, which is not always what it does earn.
        self._expected = Values(self.lattice, *rewards) if request.is_optimal else None
        self._earned = (
            self._expected
            if self._expected and self._truth is None and not self.warm_start
            else Values(self.lattice, *rewards)
        )

    def solve(self, decisions: int, part: slice) -> None:
        if self._earned is self._expected:
            self._optimise(self._earned, decisions, part)
        else:
            self.explain(decisions, part)

    def explain(self, decisions: int, part: slice) -> _Step:
        """Solve these states, and say how."""
        if self._expected:
            worths = self._optimise(self._expected, decisions, part)
            chances = self._plan_chances(worths, decisions, part)
        else:
            evidence = self._beliefs(decisions, part)
            chances = warm_start.probabilities(self.policy, evidence, self.warm_start).T
        means = self._believed(decisions, part) if self._truth is None else self._truth
        if self._earned is not self._expected:
            worths = self._earned.worths(decisions, part, means)
            self._earned.layer[part] = (worths * chances).sum(axis=0)
        return _Step(np.broadcast_to(means, worths.shape), worths, chances)

    def _optimise(self, values: Values, decisions: int, part: slice) -> Floats:
        worths = values.worths(decisions, part, self._believed(decisions, part))
        worths.max(axis=0, out=values.layer[part])
        return worths

    def _believed(self, decisions: int, part: slice) -> Floats:
        return posterior_means(self.lattice, decisions, part, self._alpha, self._beta)

    def _plan_chances(self, worths: Floats, decisions: int, part: slice) -> Floats:
        best = best_arms(worths, self.scale)
        if self._ties == "first":
            taken = best[0].copy()
            for row in best[1:]:
                row &= ~taken
                taken |= row
        chances: Floats = best / best.sum(axis=0)
        if self.warm_start:
            owed = warm_start.unissued(self._beliefs(decisions, part))
            cold = owed.any(axis=-1)
            chances[:, cold] = certainly(owed[cold].argmax(axis=-1), len(best)).T
        return chances

    def _beliefs(self, decisions: int, part: slice) -> Evidence:
        successes, failures = (counts.T for counts in self.lattice.counts(decisions, part))
        alpha, beta = self._alpha[:, 0], self._beta[:, 0]
        # A request cannot leave a prior unset, so Beta(1,1) stands for that.
        has_prior = (alpha != 1) | (beta != 1)
        return Evidence(successes, failures, successes + failures, alpha, beta, has_prior)


def _tree(opening: dict[int, _Step], counts: Ints) -> Move:
    decisions = int(counts.sum())
    state = rank(counts[0], counts[1], len(opening))
    means, worths, chances = (each[:, state] for each in opening[decisions])
    arm = int(chances.argmax())

    def after(outcome: int) -> Move | None:
        if decisions + 1 not in opening:
            return None
        seen = counts.copy()
        seen[outcome, arm] += 1
        return _tree(opening, seen)

    return Move(
        arm=arm,
        probability=float(chances[arm]),
        mean=float(means[arm]),
        value=float(worths @ chances),
        success=after(0),
        failure=after(1),
    )

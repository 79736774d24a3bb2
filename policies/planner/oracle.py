"""What a decision earns for someone who knows the true rates: the yardstick of regret."""

from collections import Counter

import numpy as np
from scipy.special import betainc

from policies.beta.posterior import quantile
from policies.planner.request import PlanRequest

_TAIL = 1e-13


def best_reward(request: PlanRequest) -> float:
    """The best arm's mean reward: under the true means, or expected under the priors."""
    if request.means is not None:
        return max(
            arm.reward_failure + mean * (arm.reward_success - arm.reward_failure)
            for arm, mean in zip(request.arms, request.means, strict=True)
        )
    # Slow to import, and of no use to an agent that never plans.
    from scipy.integrate import quad

    # Each arm's mean reward is low + span × Beta(alpha, beta), where alpha counts what pays more.
    kinds = Counter(
        (arm.alpha, arm.beta, arm.reward_failure, arm.reward_success)
        if arm.reward_success >= arm.reward_failure
        else (arm.beta, arm.alpha, arm.reward_success, arm.reward_failure)
        for arm in request.arms
    )
    alpha, beta, low, high = np.array(list(kinds)).T
    span = high - low
    floor = float((low + span * quantile(alpha, beta, _TAIL)).max())
    tops = low + span * quantile(alpha, beta, 1 - _TAIL)
    if not (contends := tops > floor).any():
        return floor
    copies = np.array(list(kinds.values()))
    alpha, beta, low, span, tops, copies = (
        each[contends] for each in (alpha, beta, low, span, tops, copies)
    )
    width = float(tops.max()) - floor

    def exceeded(share: float) -> float:
        rates = np.clip(floor - low + share * width, 0, span) / span
        return float(1 - np.prod(betainc(alpha, beta, rates) ** copies))

    # Every contender reaches down to the floor, so the narrow ones are all close to it.
    ends = np.quantile((tops - floor) / width, np.linspace(0, 1, 9), method="nearest")
    points = np.unique([*ends[ends < 1], *np.logspace(-8, -1, 8)])
    area = quad(exceeded, 0, 1, points=points, epsabs=1e-11, epsrel=1e-11, limit=60, full_output=1)
    return floor + width * float(area[0])

"""Weighing the arms of many quiet experiments side by side, as the simulator does its runs.

In a quiet experiment each reward outdates the propensities, and numpy takes as long over three arms
as over three hundred. So views wait, and when a choose needs one, all that are like it are weighed.
"""

import numpy as np

from agent.model.counts import COUNTS, table
from agent.model.rewards.binary import BinaryRewards
from agent.model.view import UNLIMITED, View
from policies.evidence import pending

FEWEST, MOST = 3, 128  # views


class Weigher:
    def __init__(self) -> None:
        self._waiting: dict[int | None, dict[str, View]] = {}

    def expect(self, view: View) -> None:
        """A choose may need it later."""
        if (weighing_class := view.experiment.weighing_class) and not view.is_weighed:
            views = self._waiting.setdefault(weighing_class, {})
            views[view.experiment.name] = view
            if len(views) == MOST:
                self.weigh(view)

    def weigh(self, view: View) -> None:
        """If it has too few like it, it is left to weigh itself."""
        experiment = view.experiment
        alike = self._waiting.get(experiment.weighing_class, {})
        if alike.get(experiment.name) is not view:
            return
        views = list(self._waiting.pop(experiment.weighing_class).values())
        if len(views) < FEWEST:
            return
        assert isinstance(experiment.rewards, BinaryRewards)
        arms, width = len(experiment.arms), len(COUNTS)
        packed = b"".join([each.snapshot.counts.ljust(8 * arms * width, b"\0") for each in views])
        counts = table(packed, len(views), arms * width).reshape(-1, arms, width).swapaxes(0, 1)
        evidence, backlog = experiment.rewards.side_by_side(view.snapshot, counts)
        chances = experiment.steering.policy.probabilities(evidence)
        steered = [
            each.experiment.steering.after_policy(own, each.experiment.served)
            for each, own in zip(views, chances, strict=True)
        ]
        lasts = [UNLIMITED] * len(views)
        if backlog:
            shares = np.array([each.values for each in steered])
            lasts = pending.lasts(evidence, shares, backlog, randomised=True).astype(int).tolist()
        for each, propensities, decisions in zip(views, steered, lasts, strict=True):
            each.take(propensities, decisions)

"""From what is stored to the successes and failures that policies and posteriors are given."""

from typing import NamedTuple

import numpy as np

from agent.model.experiment import Experiment
from agent.model.snapshot import Fading, Snapshot, Waiting
from policies.arrays import Floats, Ints
from policies.evidence import delay
from policies.evidence.fading import mean_weight


class Weighed(NamedTuple):
    successes: Floats
    failures: Floats
    shown: float  # decisions that were not cancelled, faded like the rest
    spare_buckets: bytes = b""  # age buckets that the store should merge or drop


def weigh(experiment: Experiment, snapshot: Snapshot, counts: Ints) -> Weighed:
    """Fade the counts, let silence count as far as it has ripened, and add the imported ones."""
    decisions, successes, failures, _, cancelled = counts.T.astype(float)
    shown = lifetime_shown = decisions - cancelled
    fading, waiting = Fading.parse(snapshot.fading), Waiting.parse(snapshot.waiting)
    if fading:
        successes, failures, shown = fading.totals(len(counts))
    spare = b""
    if waiting:
        window, now = experiment.settings.window_seconds, snapshot.now
        buckets = waiting.buckets(lifetime_shown, now)
        weights = None
        if fading:
            oldest, youngest = fading.half_lives(np.array([buckets.oldest, buckets.youngest]), now)
            weights = mean_weight(oldest, youngest, half_life=1)
        unripe = delay.unripe(buckets, lifetime_shown, waiting.delays, window)
        failures = np.maximum(delay.trials(shown, buckets, unripe, weights) - successes, failures)
        forgotten = delay.spare_buckets(buckets.oldest, buckets.youngest, window)
        spare = b",".join(b"%d" % waiting.starts[index] for index in forgotten)
    if experiment.imported is not None:
        left = np.exp2(np.minimum(experiment.imported_levels - fading.level, 0)) if fading else 1.0
        won, lost = experiment.imported * left
        successes, failures = successes + won, failures + lost
    return Weighed(successes, failures, float(shown.sum()), spare)

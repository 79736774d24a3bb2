"""The agent reaches the posterior that the benchmark's in-process tally does."""

import math

import numpy as np
import pytest

from benchmarks.tally import Tally

WINDOW = 30_000
# Long and uneven, so that the running clock moves no delay to another bin and changes no merge.
GAPS = [1100, 370, 2900, 530, 4700, 190, 7300, 830, 610, 9700, 1300, 2300, 290, 3100, 5900, 710]


@pytest.mark.parametrize("half_life", [None, 9_000])
def test_the_posterior_is_the_same_at_every_step(rig, half_life):
    rig.create(
        policy={"name": "random"},
        feedback="successes_only",
        window_seconds=WINDOW,
        half_life_seconds=half_life,
    )
    tally = Tally(1, 2, WINDOW, half_life or math.inf)
    start, silent = rig.now(), []
    for step, gap in enumerate(GAPS):
        decisions, now = rig.choose_many(20), rig.now() - start
        arms = ["ab".index(decision["arm"]) for decision in decisions]
        tally.issue(now, np.bincount(arms, minlength=2)[None])
        silent.append([(each, arm, now) for each, arm in zip(decisions, arms, strict=True)])
        rig.advance(gap)
        for lag in (0, 1, 3):
            if step > lag:
                decision, arm, issued = silent[step - lag].pop()
                rig.observe(decision)
                delay = rig.now() - start - issued
                tally.succeed(*(np.array([each]) for each in (0, arm, issued, delay)))
        posteriors = [arm["posterior"] for arm in rig.state()["arms"]]
        posterior = tally.evidence(rig.now() - start).posterior
        for name in ("alpha", "beta"):
            expected = pytest.approx(getattr(posterior, name)[0], rel=1e-3)
            assert [each[name] for each in posteriors] == expected, f"{name} at step {step}"
    # The script must have dropped a bucket and merged others.
    assert tally.buckets[0].first > 1
    assert any(each.first < each.last for each in tally.buckets)

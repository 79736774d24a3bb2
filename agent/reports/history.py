"""An experiment's counts and posteriors over time, as JSON."""

from datetime import UTC, datetime

import numpy as np
from pydantic_core import to_json

from agent.model.counts import COUNTS
from agent.model.errors import ApiError
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.rewards import reports_for
from agent.reports.timeline import Timeline
from policies.arrays import Floats

MOST_ENTRIES = 20_000  # points × arms in one answer


def render(view: View, statistics: Statistics, names: list[str]) -> bytes:
    """A `History` of the named arms, or of all."""
    arms = _select(view, names)
    timeline = Timeline(view, statistics)
    alpha, beta = _posteriors(view, timeline, arms)
    rows = len(timeline.times)
    kept = (
        np.linspace(0, rows - 1, min(rows, MOST_ENTRIES // max(1, len(arms)))).round().astype(int)
    )
    labels = [view.experiment.arms[arm].name for arm in arms]
    reports = reports_for(view.experiment.settings)
    fields_at = reports.history(view, timeline, arms) if arms else lambda _: ()

    def point(row: int) -> bytes:
        columns = (alpha[row].tolist(), beta[row].tolist(), *timeline.counts[row, arms].T.tolist())
        # Lazily: thousands of live dicts would set off a full collection, which stops every thread.
        entries = (
            {
                "name": name,
                **dict(zip(COUNTS, counts, strict=True)),
                "pending": counts[0] - sum(counts[1:]),
                "posterior": {"alpha": a, "beta": b, "mean": a / (a + b)},
                **more,
            }
            for name, more, a, b, *counts in zip(labels, fields_at(row), *columns, strict=True)
        )
        time = datetime.fromtimestamp(round(timeline.times[row], 3), UTC)
        decisions = int(timeline.counts[row, :, 0].sum())
        return to_json({"time": time, "decisions": decisions, "arms": entries})

    # A point at a time, since one long call would keep the interpreter's lock from the event loop.
    return b'{"points":[%b]}' % b",".join(map(point, kept))


def _select(view: View, names: list[str]) -> list[int]:
    index = {arm.name: k for k, arm in enumerate(view.experiment.arms)}
    if unknown := [name for name in names if name not in index]:
        message = f"arm: there is no arm '{unknown[0][:200]}'; the state lists their names"
        raise ApiError("invalid_request", message)
    return sorted({index[name] for name in names or index})


def _posteriors(view: View, timeline: Timeline, arms: list[int]) -> tuple[Floats, Floats]:
    """Past evidence is replayed under today's settings. The last row is the state's own."""
    experiment = view.experiment
    successes = timeline.faded(timeline.successes[:, arms])
    trials = timeline.faded(timeline.trials[:, arms])
    imported = np.zeros((2, 1, 1))
    if experiment.rewards.imported is not None:
        imported = experiment.rewards.imported[:, None, arms]
    if half_life := experiment.settings.half_life_seconds:
        imported = imported * np.exp2((timeline.times[0] - timeline.times[:, None]) / half_life)
    alpha = view.evidence.prior_alpha[arms] + imported[0] + successes
    beta = view.evidence.prior_beta[arms] + imported[1] + np.maximum(trials - successes, 0)
    alpha[-1], beta[-1] = view.blind.posterior.alpha[arms], view.blind.posterior.beta[arms]
    return alpha, beta

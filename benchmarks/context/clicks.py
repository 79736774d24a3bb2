"""Regret on clicks: of the context model, of one experiment, and of one for each segment."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.context.problems import FEATURES, Problem, Visitors
from benchmarks.markdown import print_header, print_row
from policies.arrays import Floats, Ints
from policies.context.learner import Learner
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng
from policies.rules.auto import Auto
from simulator.context.simulate import lessons, probabilities

LEAST_BATCH, GRAIN = 20, 30  # every player learns after each 1/GRAIN more decisions


def batches(horizon: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < horizon:
        yield end, (end := min(end + max(LEAST_BATCH, end // GRAIN), horizon))


def with_context(visitors: Visitors, clicks: Floats, rng: NumpyRng) -> Ints:
    (horizon, arms), learner = clicks.shape, Learner()
    chosen = np.zeros(horizon, dtype=np.int64)
    for start, end in batches(horizon):
        contexts = visitors.contexts(start, end)
        chances = probabilities(Auto(), learner.fit(FEATURES, arms), contexts)
        shown = chosen[start:end] = Auto().draw_from(chances, rng)
        learner.learn(FEATURES, lessons(contexts, shown, clicks[range(start, end), shown], start))
    return chosen


def by_segment(segments: Ints, clicks: Floats, rng: NumpyRng) -> Ints:
    horizon, arms = clicks.shape
    counts, chosen = np.zeros((2, segments.max() + 1, arms)), np.zeros(horizon, dtype=np.int64)
    for start, end in batches(horizon):
        own = segments[start:end]
        chances = Auto().probabilities(Evidence.from_counts(counts[1], counts[0]))[own]
        shown = chosen[start:end] = Auto().draw_from(chances, rng)
        np.add.at(counts, (clicks[range(start, end), shown].astype(np.intp), own, shown), 1)
    return chosen


def regrets(problem: Problem, seed: int) -> list[float]:
    """In clicks lost to the best arm for each visitor: with context, without, and by segment."""
    generator = np.random.default_rng(seed)
    visitors = Visitors.drawn(problem.horizon, generator)
    rates = problem.rates(visitors, generator)
    clicks, rng = (generator.random(rates.shape) < rates).astype(np.float64), NumpyRng(generator)
    plays = [
        with_context(visitors, clicks, rng),
        by_segment(0 * visitors.segments, clicks, rng),
        by_segment(visitors.segments, clicks, rng),
    ]
    gaps = rates.max(axis=1, keepdims=True) - rates
    return [float(gaps[range(problem.horizon), chosen].sum()) for chosen in plays]


def print_regrets(title: str, problems: Sequence[Problem], runs: int, seed: int) -> bool:
    """Whether the targets are met."""
    print_header(title, "regret", "over `auto`'s", "over the split's", "worst run, over `auto`'s")
    met = True
    for problem in problems:
        lost = np.array([regrets(problem, seed + run) for run in range(runs)]).T
        means = lost.mean(axis=1)
        cells = []
        for rival, most in (1, problem.most_of_auto), (2, problem.most_of_split):
            ratio = means[0] / means[rival]
            error = np.std(lost[0] - ratio * lost[rival], ddof=1) / means[rival] / runs**0.5
            cells.append(f"{ratio:.2f} ± {error:.2f}" + (f" (target {most:g})" if most else ""))
            met &= most is None or ratio <= most
        worst = lost[0].max() / lost[1].max()
        print_row(f"{problem.name}; {problem.horizon:,}", f"{means[0]:.0f}", *cells, f"{worst:.2f}")
    print()
    return met

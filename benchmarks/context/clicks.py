"""Regret on clicks: of the context model, of one experiment, and of one for each segment."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.context.problems import FEATURES, Problem, Visitors
from benchmarks.markdown import print_header, print_row
from policies.amounts.evidence import AmountEvidence
from policies.arrays import Floats, Ints
from policies.context.learner import Learner
from policies.context.model import Model
from policies.evidence.counts import Evidence
from policies.randomness import NumpyRng
from policies.rules.auto import Auto
from simulator.context.simulate import lessons, probabilities

LEAST_BATCH, GRAIN = 20, 30  # every player learns after each 1/GRAIN more decisions
PROBES = 500  # visitors at whom the intervals are checked


def batches(horizon: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < horizon:
        yield end, (end := min(end + max(LEAST_BATCH, end // GRAIN), horizon))


def with_context(visitors: Visitors, rewards: Floats, rng: NumpyRng) -> tuple[Ints, Model]:
    (horizon, arms), learner = rewards.shape, Learner()
    chosen = np.zeros(horizon, dtype=np.int64)
    for start, end in batches(horizon):
        contexts = visitors.contexts(start, end)
        chances = probabilities(Auto(), learner.fit(FEATURES, arms), contexts)
        shown = chosen[start:end] = Auto().draw_from(chances, rng)
        learner.learn(FEATURES, lessons(contexts, shown, rewards[range(start, end), shown], start))
    return chosen, learner.fit(FEATURES, arms)


def by_segment(segments: Ints, rewards: Floats, rng: NumpyRng, *, amounts: bool) -> Ints:
    horizon, arms = rewards.shape
    sums, chosen = np.zeros((4, segments.max() + 1, arms)), np.zeros(horizon, dtype=np.int64)
    for start, end in batches(horizon):
        own, counts = segments[start:end], Evidence.from_counts(sums[0], sums[1])
        evidence = AmountEvidence.of(counts, sums[2], sums[3]) if amounts else counts
        shown = chosen[start:end] = Auto().draw_from(Auto().probabilities(evidence)[own], rng)
        paid = rewards[range(start, end), shown]
        for total, each in zip(sums, (paid > 0, paid == 0, paid, paid**2), strict=True):
            np.add.at(total, (own, shown), each)
    return chosen


def outcome(problem: Problem, seed: int) -> list[float]:
    """The regrets with context, without, and by segment; then the final intervals' coverage."""
    generator = np.random.default_rng(seed)
    visitors = Visitors.drawn(problem.horizon, generator)
    rewards, means = problem.rewards(problem.rates(visitors, generator), generator)
    rng = NumpyRng(generator)
    informed, model = with_context(visitors, rewards, rng)
    splits = 0 * visitors.segments, visitors.segments
    plays = [informed, *(by_segment(s, rewards, rng, amounts=problem.orders) for s in splits)]
    gaps = means.max(axis=1, keepdims=True) - means
    low, high = model.predict(visitors.contexts(0, PROBES)).interval()
    covered = (low <= means[:PROBES]) & (means[:PROBES] <= high)
    return [*(gaps[range(problem.horizon), chosen].sum() for chosen in plays), covered.mean()]


def print_regrets(title: str, problems: Sequence[Problem], runs: int, seed: int) -> bool:
    """Whether the targets are met."""
    print_header(title, "regret, over `auto`'s", "over the split's", "worst run", "coverage, %")
    met = True
    for problem in problems:
        *lost, covered = np.array([outcome(problem, seed + run) for run in range(runs)]).T
        means = np.mean(lost, axis=1)
        cells = []
        for rival, most in (1, problem.most_of_auto), (2, problem.most_of_split):
            ratio = means[0] / means[rival]
            error = np.std(lost[0] - ratio * lost[rival], ddof=1) / means[rival] / runs**0.5
            cells.append(f"{ratio:.2f} ± {error:.2f}" + (f" (target {most:g})" if most else ""))
            met &= most is None or ratio <= most
        cells += [f"{lost[0].max() / lost[1].max():.2f}", f"{100 * covered.mean():.0f}"]
        print_row(f"{problem.name}; {problem.horizon:,}", *cells)
    print()
    return met

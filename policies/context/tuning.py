"""The prior variance of each group of effects, learned from the sums (empirical Bayes)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from policies.arrays import Floats, Ints
from policies.context.columns import REACH, Columns
from policies.context.effects import CONSTANT, PROPORTION, SLOPE, Effects, Group, effects_of
from policies.context.posterior import Posterior, Prior, inverse, solve
from policies.context.sizes import GRID, USUAL, Kind, expected_sizes
from policies.context.sums import Sums

# A group's shared and own variances, over the square of a typical effect.
Sizes = dict[Group, tuple[float, float]]
FIRST = 0.01  # the sizes of a new group
FIXED = 1.0, 1e-4  # the shared sizes of the constant, and of the proportion, which adds nothing
# Every group moves as if the others stood still. With whole steps, correlated features would all
# switch on together, and then all off.
STEPS, STRIDE = 2, 0.4
LENT_REWARDS = 4
LEAST = 1e-14  # the smallest reward, in caps, that is told from 0
EFFORT, FEWEST = 2 * 10**8, 8  # arms × columns³: past it, only the most tried arms are asked


class Tuning(NamedTuple):
    sizes: Sizes
    prior: Prior


UNTUNED = Tuning(
    {}, Prior(np.array([[0.2]]), np.array([[0.5]]), centre=0.5, square=0.5, noise=0.25)
)


def tune(
    old: Tuning, columns: Columns, newcomers: Sequence[Group], sums: Sums, weight: float
) -> Tuning:
    """Take the sizes a few steps towards what the sums say. The next review goes on from there."""
    gram, moment = sums.grams.sum(axis=0) * weight, sums.moments.sum(axis=0) * weight
    centre, spread = _rewards(gram[0, 0], moment[0], sums.squares[:, 0].sum() * weight)
    typical = min(centre**2, spread)
    noise = min(max(old.prior.noise, spread / 20), spread)
    trials = max(float(gram[0, 0]), 1e-9)
    mean_gram = np.clip(gram / trials, -(REACH**2), REACH**2)
    effects = effects_of(columns, mean_gram, newcomers)
    effects = {CONSTANT: effects.pop(CONSTANT), PROPORTION: np.eye(columns.count, 1), **effects}
    kinds = np.array([_kind(group, effects, newcomers) for group in effects])
    fresh = np.where(kinds == Kind.PRESUMED, USUAL, FIRST)
    sizes = np.array([old.sizes.get(g, (s, s)) for g, s in zip(effects, fresh, strict=True)]).T
    sizes[0, :2] = FIXED
    widths = [each.shape[1] for each in effects.values()]
    groups, firsts = np.repeat(range(len(widths)), widths), np.cumsum([0, *widths[:-1]])
    directions = np.hstack(list(effects.values()))

    def covariances() -> list[Floats]:
        return [(directions * each[groups] * typical) @ directions.T for each in sizes]

    base = _base(covariances()[0], gram, moment, centre, noise)
    directions[:, 1] = base / np.sqrt(max(float(base @ mean_gram @ base), 1.0))
    tried = np.argsort(-sums.grams[:, 0, 0].astype(np.float32), kind="stable")
    arms = np.sort(tried[: max(FEWEST, EFFORT // columns.count**3)])
    for _ in range(STEPS):
        shared, own = covariances()
        prior = Prior.of(shared, own, centre, spread + centre**2, noise)
        posterior = Posterior(prior, [solve(prior, sums, arm, weight) for arm in arms], sums)
        freedom = 0.0
        for side, (information, pull) in enumerate(_evidence(posterior, directions)):
            now = sizes[side, groups] * typical
            freedom += float((information * now).sum())
            logs = np.add.reduceat(_likelihoods(information, pull, now, GRID * typical), firsts)
            spreads = np.sqrt([sizes[side], expected_sizes(logs, kinds)])
            sizes[side] = _rounded(([1.0 - STRIDE, STRIDE] @ spreads) ** 2)
        sizes[0, :2] = FIXED
        noise = _noise(posterior, sums, arms, weight, freedom, spread)
    shared, own = covariances()
    learned = {group: (a, b) for group, (a, b) in zip(effects, sizes.T.tolist(), strict=True)}
    return Tuning(learned, Prior.of(shared, own, centre, spread + centre**2, noise))


def _kind(group: Group, effects: Effects, newcomers: Sequence[Group]) -> Kind:
    first, second = group
    if group in (CONSTANT, PROPORTION, *newcomers):
        return Kind.PRESUMED
    is_whole_feature = first == second and (first, SLOPE) not in effects
    return Kind.PLAIN if is_whole_feature or second == SLOPE else Kind.FINE


def _rewards(trials: float, rewards: float, squares: float) -> tuple[float, float]:
    """Their mean and variance, with one more of the size that they have had and one more 0."""
    rewards, squares = max(rewards, 0.0), max(squares, 0.0)
    size = min(max(squares / rewards, LEAST), 1.0) if rewards > LEAST else 1.0
    count = max(trials, rewards / size) + 2.0
    mean = (rewards + size) / count
    return mean, max((squares + size * size) / count - mean**2, mean**2 / count)


def _base(shared: Floats, gram: Floats, moment: Floats, centre: float, noise: float) -> Floats:
    """The coefficients of a context's reward whichever arm it gets, over the mean reward."""
    basis = np.linalg.cholesky(shared)
    covariance = inverse(np.eye(len(gram)) + basis.T @ gram @ basis / noise)
    base = basis @ (covariance @ ((moment - centre * gram[0]) @ basis)) / (noise * centre)
    base[0] += 1.0
    return np.asarray(base)


def _evidence(posterior: Posterior, directions: Floats) -> list[tuple[Floats, Floats]]:
    """Tipping and Faul's S and Q for each direction: as a shared effect, then as each arm's own."""
    directions = np.asarray(np.linalg.solve(posterior.prior.basis, directions))
    pulls = (posterior.means - posterior.shared_mean) @ directions

    def information(seen: Floats) -> Floats:
        unshared = directions - posterior.shared @ seen
        return np.asarray(np.maximum(np.einsum("dj,dj->j", seen, unshared), 0.0))

    own = [information(directions - each @ directions) for each in posterior.own]
    shared = information(len(own) * directions - posterior.own.sum(axis=0) @ directions)
    return [(shared[None], pulls.sum(axis=0, keepdims=True)), (np.array(own), pulls)]


def _likelihoods(information: Floats, pull: Floats, now: Floats, variances: Floats) -> Floats:
    """The log of each direction's, at each of the variances, if the other directions stay."""
    left = np.maximum(1.0 - now * information, 1e-9)
    gained = (information / left)[..., None] * variances
    fit = ((pull / left) ** 2)[..., None] * variances / (1.0 + gained)
    return np.asarray(0.5 * (fit - np.log1p(gained)).sum(axis=0))


def _noise(
    posterior: Posterior, sums: Sums, arms: Ints, weight: float, freedom: float, spread: float
) -> float:
    trials = residue = 0.0
    for arm, fitted in zip(arms, posterior.coefficients.T, strict=True):
        trials += sums.grams[arm, 0, 0]
        residue += sums.squares[arm, 0] + fitted @ (
            sums.grams[arm] @ fitted - 2 * sums.moments[arm]
        )
    # Where rewards are rare, it takes a few to tell their variance, however many the trials.
    lent = LENT_REWARDS * max(spread / posterior.prior.centre**2, 1.0)
    freedom = max(trials * weight - freedom, 0.0)
    noise = (max(residue * weight, 0.0) + lent * spread) / (freedom + lent)
    return min(max(noise, spread / 1000), spread)


def _rounded(sizes: Floats) -> Floats:
    """Coarsely, so that workers whose sums differ by rounding cannot drift apart."""
    return np.asarray(np.exp2(np.round(np.log2(sizes) * 32) / 32))

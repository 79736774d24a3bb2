"""The prior variance of each group of effects, learned from the sums (empirical Bayes)."""

from typing import NamedTuple

import numpy as np

from policies.arrays import Floats
from policies.context.columns import Columns
from policies.context.effects import CONSTANT, FIRST, PROPORTION, effects_of
from policies.context.posterior import Posterior, Prior, solve
from policies.context.sums import Sums

P = {
    "rounds": 2,
    "damp": 0.6,
    "power": 0.5,
    "on": 0.3,
    "mid": 0.1,
    "wide": 1.5,
    "const": 0.1,
    "prop": 0.1,
    "votes": 2.0,
    "son": 0.5,
    "cw": 1.5,
    "floor": 1e-4,
    "start": 0.01,
}
SHARED, OWN = 0, 1


class Tuning(NamedTuple):
    sizes: Floats  # [2, groups]: the shared and own variances, over the square of a typical effect
    prior: Prior


def untuned() -> Tuning:
    sizes = np.array([[1.0, 1e-4], [P["const"], P["prop"]]])
    return Tuning(sizes, Prior(np.array([[0.2]]), np.array([[0.5]]), 0.5, 0.25))


def tune(
    old: Tuning, columns: Columns, sums: Sums, weight: float, base: Floats
) -> tuple[Tuning, Floats]:
    GRID = np.geomspace(P["floor"], 30.0, 24)
    gram = sums.grams.sum(axis=0) * weight
    trials = max(float(gram[0, 0]), 0.0)
    rewards = max(float(sums.moments[:, 0].sum()) * weight, 0.0)
    squares = max(float(sums.squares.sum()) * weight, 0.0)
    # One more reward, of the size that they have had, and one more failure.
    size = min((squares + 1e-3) / (rewards + 1e-3), 1.0) + 1e-12
    count = max(trials, rewards) + 2.0
    centre = (rewards + size) / count
    spread = max((squares + size * size) / count - centre**2, centre**2 / count)
    typical = min(centre**2, spread)
    sizes = np.full((2, FIRST + 2 * len(columns.features)), P["start"])
    sizes[:, : old.sizes.shape[1]] = old.sizes
    mean_gram = gram / trials if trials > 1e-9 else np.eye(columns.count)
    mean_gram = np.clip(mean_gram, -25.0, 25.0)
    noise = min(max(old.prior.noise, spread / 20), spread)
    base = base / np.sqrt(max(float(base @ mean_gram @ base), 1.0))
    effects = effects_of(columns, mean_gram, base)
    for _ in range(int(P["rounds"])):
        prior = Prior.of(effects, sizes * typical, centre, noise)
        solved = [solve(prior, *arm, weight) for arm in zip(sums.grams, sums.moments, strict=True)]
        posterior = Posterior(prior, solved)
        directions = np.linalg.solve(prior.basis, effects.directions)
        own = directions - posterior.own @ directions  # [K, D, J]
        shared = own.sum(axis=0, keepdims=True)
        pulls = (posterior.means - posterior.shared_mean) @ directions
        used = 0.0
        for side, (seen, pull) in enumerate(
            [(shared, pulls.sum(axis=0, keepdims=True)), (own, pulls)]
        ):
            information = np.maximum(
                (seen * (directions - posterior.shared @ seen)).sum(axis=1), 0.0
            )
            now = sizes[side, effects.groups] * typical
            used += float((information * now).sum())
            left = np.maximum(1.0 - now * information, 1e-9)
            s, q = (information / left)[..., None], (pull / left)[..., None]
            v = GRID * typical
            each = 0.5 * (q * q * v / (1 + s * v) - np.log1p(s * v)).sum(axis=0)
            evidence = np.zeros((sizes.shape[1], len(GRID)))
            np.add.at(evidence, effects.groups, each)
            like = np.exp(np.maximum(evidence - evidence.max(axis=1, keepdims=True), -200))

            def bump(mid: float, wide: float) -> Floats:
                b = np.exp(-0.5 * (np.log(GRID / mid) / wide) ** 2) + 1e-6
                return np.asarray(b / b.sum())

            on = P["on"] if side else P["son"]
            first = on * bump(P["mid"], P["wide"])
            first[0] += 1 - on
            live = np.unique(effects.groups)[FIRST:]
            hyper = first
            for _ in range(4):
                post = like[live] * hyper
                post /= post.sum(axis=1, keepdims=True)
                hyper = (post.sum(axis=0) + P["votes"] * first) / (len(live) + P["votes"])
            post = like * hyper
            post[CONSTANT] = like[CONSTANT] * bump(P["const"], P["cw"])
            post[PROPORTION] = like[PROPORTION] * bump(P["prop"], P["cw"])
            post /= post.sum(axis=1, keepdims=True)
            target = (post @ GRID ** P["power"]) ** (1 / P["power"])
            sizes[side] *= (target / sizes[side]) ** P["damp"]
        sizes[SHARED, :FIRST] = 1.0, 1e-4
        beta = posterior.coefficients.T
        fitted = (
            2 * np.vecdot(beta, sums.moments) - np.vecdot(beta, np.matvec(sums.grams, beta))
        ).sum() * weight
        noise = (max(squares - fitted, 0.0) + 4 * spread) / (max(trials - used, 0.0) + 4)
        noise = min(max(noise, spread / 1000), spread)
    base = prior.basis @ posterior.shared_mean
    base[0] += 1 * centre - mean_gram[0] @ base
    return Tuning(sizes, Prior.of(effects, sizes * typical, centre, noise)), base / centre

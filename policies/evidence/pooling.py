"""A prior learned from the arms themselves, for those that were given none."""

from typing import TYPE_CHECKING

import numpy as np

from policies.arrays import Floats, total

if TYPE_CHECKING:
    from policies.evidence.counts import Evidence

# Sizes are in counts of the rarer outcome, so that they mean the same at 0.5% as at 50%.
ANCHOR = 1.5  # successes, and as many failures, that hold the centre off 0 and 1
HALF_VOTE = 1.75  # the evidence at which an arm has half of its full say
LEAST_STRENGTH = 0.3
EXTRA_STRENGTH = 1.6  # added in full while the arms look alike
SENSITIVITY = 2.0  # how fast the extra goes as they spread

CAUTION = 0.5  # standard deviations under its mean, at which an arm's awaited trials are expected


def pooled_posteriors(evidence: "Evidence") -> tuple[Floats, Floats]:
    """Each arm's alpha and beta. An arm with its own prior keeps it, and stays out of the pool.

    An untried arm is expected to do about as well as the others:

    >>> from policies.evidence.counts import Evidence
    >>> alpha, beta = pooled_posteriors(Evidence.from_counts([98, 105, 0], [9900, 9900, 0]))
    >>> (alpha / (alpha + beta)).round(2).tolist()
    [0.01, 0.01, 0.01]
    """
    own = evidence.has_prior
    if not np.count_nonzero(own):
        return _pool(evidence.successes, evidence.failures, evidence.arms)
    shared = ~np.broadcast_to(own, evidence.successes.shape)
    members = np.maximum(shared.sum(axis=-1), 1)
    alpha, beta = _pool(evidence.successes * shared, evidence.failures * shared, members[..., None])
    alone = evidence.posterior
    return np.where(own, alone.alpha, alpha), np.where(own, alone.beta, beta)


def expected(
    evidence: "Evidence", awaited: Floats, alpha: Floats, beta: Floats
) -> tuple[Floats, Floats]:
    """The awaited trials as successes and failures, a little under the pooled posterior's mean.

    At the mean itself, an arm that leads on its prior alone would keep all the traffic.
    """
    size, trials = alpha + beta, evidence.trials
    overall = (total(evidence.successes) + 0.5) / (total(trials) + 1.0)
    # A prior learned from one or two arms leans towards 50%, far above a low rate.
    sober = np.minimum(alpha, evidence.successes + overall * np.maximum(size - trials, 0.0))
    wins = np.where(evidence.has_prior, alpha, sober)
    doubt = CAUTION * np.sqrt(beta / (alpha * (size + 1.0)))  # the spread, over the mean
    won = awaited * (wins / (size * (1.0 + doubt)))
    return won, awaited - won


def _pool(won: Floats, lost: Floats, members: int | Floats) -> tuple[Floats, Floats]:
    trials = won + lost
    wins, losses = total(won) + ANCHOR, total(lost) + ANCHOR
    half = HALF_VOTE * (wins + losses) * (1 / wins + 1 / losses)
    # Votes level off, or the leader's traffic would make its own rate the prior of every arm.
    vote = 1 / (trials + half)
    wins, losses = half * total(vote * won) + ANCHOR, half * total(vote * lost) + ANCHOR
    rate, rest = wins / (wins + losses), losses / (wins + losses)
    variance = rate * rest
    # How far the arms lie from the centre, beyond what chance alone would put there.
    excess = total(((won * rest - lost * rate) ** 2 - trials * variance) * vote * vote)
    spread = excess * (excess > 0) / (members * variance * variance)
    strength = LEAST_STRENGTH + EXTRA_STRENGTH / (1 + SENSITIVITY * spread)
    return won + strength / rest, lost + strength / rate

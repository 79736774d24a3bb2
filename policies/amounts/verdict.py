"""The verdict on amounts: the bets of `policies.analysis.verdict`, paid in money.

Only sums of powers are stored, so each bet's wealth is replaced by a bound that it cannot be
under. docs/verdict.md has the proof.

Both arms made 900 sales, one at a tenth of the cap and the other at an eighth:

>>> sums = 900 * terms(np.ones((1, 2)), np.array([[0.1, 0.125]]))
>>> status, arm = judge(sums, np.ones((1, 2), dtype=bool), 0.95, 0.02, zeros_reported=False)
>>> int(status), int(arm)
(1, 1)
"""

import math
from dataclasses import dataclass

import numpy as np

from policies.analysis.verdict import judge_bets, lead_of, shared
from policies.arrays import Bools, Floats, Ints

WIDTH = 6

_LARGEST_STAKE = 0.96
# Under a generous cap every amount is small, and the largest stake is the only one of use.
_STAKE_SHARES = np.array([1, 1, 1, 1, 1, 2, 3]) / 10
_WINNER_STAKES = np.geomspace(0.01, _LARGEST_STAKE, len(_STAKE_SHARES))
# The centred bets' part of the starting wealth. It is set aside even while they are not read,
# so that every look reads a part of the same mixture.
_CENTRED_SHARE = 0.2
_CENTRES = np.arange(1, 21) / 20
_TINY = 1e-12


def terms(weight: Floats, amount: Floats) -> Floats:
    """What a decision adds to its arm's sums, shaped [..., WIDTH]. The amount is in caps."""
    paid = weight * amount
    return np.stack([weight, paid, weight**2, weight * paid, paid**2, paid**3], axis=-1)


def without_refunded(sums: Floats, refunded: Floats) -> Floats:
    """With so much of each arm's Σwx gone from the earlier stages, as whole sales like the rest."""
    paid = sums[:-1, :, 1].sum(axis=0)
    left = np.clip(1 - refunded / np.maximum(paid, _TINY), 0, 1)
    has_amount = terms(np.ones(()), np.zeros(())) == 0
    return np.concatenate([sums[:-1] * np.where(has_amount, left[:, None], 1), sums[-1:]])


def judge(
    sums: Floats, active: Bools, confidence: float, margin: float, *, zeros_reported: bool
) -> tuple[Ints, Ints]:
    """The `Status` and the winner (or `NO_ARM`), shaped [...].

    `sums` holds the sums of `terms`, shaped [..., stages, K, WIDTH], and `active` is [stages, K].
    Unless `zeros_reported`, silent decisions are missing from Σw and Σw², which are not read.
    """
    return judge_bets(_AmountBets(zeros_reported), _by_power(sums), active, confidence, margin)


def lead(sums: Floats, active: Bools, *, zeros_reported: bool) -> tuple[Ints, Floats]:
    """The active arm that looks best, and the log evidence that it beats each arm, [..., K]."""
    return lead_of(_AmountBets(zeros_reported), _by_power(sums), active)


def _by_power(sums: Floats) -> Floats:
    return np.maximum(np.moveaxis(sums, -1, 0), 0)


@dataclass(frozen=True)
class _AmountBets:
    centred: bool

    def scores(self, sums: Floats, active: Bools) -> Floats:
        paid = shared(sums[1], active)
        if not self.centred:
            return paid
        steady = _steady(sums.sum(axis=-2))
        means = paid / np.maximum(shared(sums[0], active), _TINY)
        return np.where(steady[..., None] & steady[..., None, :], means, paid)

    def better(self, own: Floats, theirs: Floats) -> Floats:
        return self._log_wealth(own, theirs, _WINNER_STAKES, 1)

    def close(self, own: Floats, theirs: Floats, margin: float) -> Floats:
        # From half the best stake on equal arms that only sell at the cap. Smaller sales need more.
        payout = 1 + margin
        stakes = np.geomspace(margin / (4 * payout), _LARGEST_STAKE, len(_STAKE_SHARES))
        one_way = self._log_wealth(own, theirs, stakes, payout)
        return np.minimum(one_way, self._log_wealth(theirs, own, stakes, payout))

    def _log_wealth(self, backed: Floats, rival: Floats, stakes: Floats, payout: float) -> Floats:
        """Log evidence that `payout` times the backed arm's mean exceeds the rival's."""
        stakes = stakes.reshape(-1, *[1] * backed[0].ndim)
        plain = plain_bound(backed, payout * stakes) + plain_bound(rival, -stakes)
        logs = [plain + math.log(1 - _CENTRED_SHARE)]
        # Leaving out any of the centred bets can only lower the wealth.
        read = self.centred & _steady(backed) & _steady(rival)
        for centre in _centres_around(backed + rival) if read.any() else ():
            scaled = stakes / np.maximum(centre, 1 - centre)
            won = centred_bound(backed, payout * scaled, centre / payout)
            lost = centred_bound(rival, -scaled, centre)
            logs.append(
                won + lost + np.where(read, math.log(_CENTRED_SHARE / len(_CENTRES)), -np.inf)
            )
        peak = np.max(logs, axis=(0, 1))
        # The floor spares numpy its slow path for underflow, and is lost beside the peak's 1.
        by_stake = np.exp(np.maximum(logs - peak, -100)).sum(axis=0)
        return np.asarray(peak + np.log(np.einsum("s,s...->...", _STAKE_SHARES, by_stake)))


def plain_bound(sums: Floats, stake: Floats) -> Floats:
    """The least that Σ log(1 + stake × wx) can be, given the sums of wx, its square and its cube.

    The least is reached when every wx is 0, 1 or one size between, so a fixed price loses nothing.
    """
    _, paid, _, _, squares, cubes = sums
    under = np.maximum(paid - squares, 0)
    size = np.clip((squares - cubes) / np.maximum(under, _TINY), _TINY, 1 - _TINY)
    at_size = np.minimum(under / (1 - size), paid)
    return np.asarray(at_size / size * np.log1p(stake * size) + (paid - at_size) * np.log1p(stake))


def centred_bound(sums: Floats, stake: Floats, centre: Floats) -> Floats:
    """No more than Σ log(1 + y), where y is stake × w × (x − centre)."""
    weights, paid, weight_squares, cross, squares, _ = sums
    spread = np.maximum(squares - 2 * centre * cross + centre**2 * weight_squares, 0)
    worst = np.minimum(np.minimum(-stake * centre, stake * (1 - centre)), -1e-4)
    # The parabola y − curve × y² meets log(1 + y) at 0 and at the worst y, and is under it beyond.
    curve = (worst - np.log1p(worst)) / worst**2
    return np.asarray(stake * (paid - centre * weights) - curve * stake**2 * spread)


def _steady(sums: Floats) -> Bools:
    """Whether the variance is under half the squared mean, which needs two in three above 0.

    Otherwise centring gains little, and would take zeros that come late for a higher mean.
    """
    _, _, weight_squares, cross, squares, _ = sums
    return np.asarray(1.5 * cross**2 > weight_squares * squares)


def _centres_around(sums: Floats) -> tuple[Floats, Floats]:
    """The two on either side of the mean."""
    above = np.searchsorted(_CENTRES, sums[1] / np.maximum(sums[0], _TINY))
    above = np.clip(above, 1, len(_CENTRES) - 1)
    return _CENTRES[above - 1], _CENTRES[above]

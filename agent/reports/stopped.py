"""Whether decisions go on while the rewards that used to come no longer do."""

from math import log
from typing import NamedTuple

from agent.model.recent import Point
from agent.reports.traffic import Traffic
from agent.reports.uploads import upload_wait

LEAST_WAIT = 60_000
# An earlier rate is taken from at least a quarter of the rewards, within these limits.
USUAL_REWARDS = 30, 500
MISSING_REWARDS = 25
LEAST_EVIDENCE = 13  # the log of the likelihood ratio, of two rates against one
TRICKLE = 0.1  # of the earlier rate
NEW_NORMAL = 7 * 86_400_000  # after which a trickle is simply the rate
BACK_REWARDS, BACK_RATE = 5, 0.4
# A few rewards give no rate. Then it takes so many silent decisions for each, by `explicit`.
FEW_REWARDS, SILENT_FOR_EACH = 10, {True: 200, False: 4000}


class Stop(NamedTuple):
    decisions: int  # that have had time to be rewarded
    rewards: int


def unanswered(traffic: Traffic, *, explicit: bool) -> Stop | None:
    now = traffic.now
    if not now.rewards:
        return None
    wait = max(LEAST_WAIT, 2 * traffic.usual_delay(traffic.samples), upload_wait(traffic))
    ripe = traffic.shown_between(traffic.points[0], now.time - min(wait, traffic.window))
    stops = []
    for point in traffic.points:
        stop = Stop(ripe - point.shown, now.rewards - point.rewards)
        if point.rewards and stop.decisions > 0 and _has_stopped(traffic, point, stop, explicit):
            stops.append(stop)
    return min(
        stops, key=lambda stop: (stop.rewards / stop.decisions, -stop.decisions), default=None
    )


def _has_stopped(traffic: Traffic, point: Point, stop: Stop, explicit: bool) -> bool:
    now = traffic.now
    if point.rewards < FEW_REWARDS and not stop.rewards:
        enough = max(SILENT_FOR_EACH[explicit] * point.rewards, 20 * point.shown)
        if stop.decisions >= enough:
            return True
    if stop.rewards * point.shown > TRICKLE * point.rewards * stop.decisions:
        return False

    # Slow rewards flatter the decisions that follow a rush, so take the worst of the earlier rates.
    least, most = USUAL_REWARDS
    usual = min(point.rewards, max(least, point.rewards // 4), most)
    earlier = [each for each in traffic.points if point.rewards - each.rewards >= usual]
    start = max(
        earlier, key=lambda each: (point.shown - each.shown) / (point.rewards - each.rewards)
    )
    rewards, shown = point.rewards - start.rewards, max(1, point.shown - start.shown)
    expected = stop.decisions * rewards / shown
    if expected < MISSING_REWARDS or stop.rewards > TRICKLE * expected:
        return False
    if _evidence((rewards, shown), (stop.rewards, stop.decisions)) < LEAST_EVIDENCE:
        return False
    if stop.rewards < BACK_REWARDS:
        return True

    # A rush of visitors who do not convert lowers the rate, but as many rewards come as before.
    before, since = point.time - max(earlier[-1].time, traffic.created), now.time - point.time
    if 2 * stop.rewards * before >= (point.rewards - earlier[-1].rewards) * since:
        return False
    return since < NEW_NORMAL and not any(
        now.rewards - each.rewards
        >= max(BACK_REWARDS, BACK_RATE * (now.shown - each.shown) * rewards / shown)
        for each in traffic.starts
        if each > point
    )


def _evidence(*periods: tuple[int, int]) -> float:
    """That periods, each of some rewards in some decisions, have rates of their own (Poisson)."""
    pooled = sum(rewards for rewards, _ in periods) / sum(shown for _, shown in periods)
    return sum(rewards * log(rewards / shown / pooled) for rewards, shown in periods if rewards)

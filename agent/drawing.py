"""Drawing a group's arms from a view. Nothing is consumed until the store accepts the group."""

import random
import struct
from dataclasses import replace
from typing import NamedTuple

from agent.decision_id import RESTRICTED, Pick
from agent.view import View
from policies.randomness import PythonRng
from policies.steering import Odds

_STREAM = struct.Struct(">625I")  # the Mersenne Twister's words and its position


class Draws(NamedTuple):
    picks: list[Pick]
    turn: bytes = b""  # set if the picks hold only while nobody else has chosen
    stream: bytes = b""  # a seeded generator's state after them


def draw(view: View, count: int) -> Draws:
    odds = view.odds
    if view.experiment.settings.seed is None and not odds.reads_issued:
        positions = random.choices(range(len(odds.arms)), odds.propensities, k=count)
        picks = {position: _pick(odds, position) for position in set(positions)}
        return Draws([picks[position] for position in positions])
    return _draw_in_turn(view, count)


def _draw_in_turn(view: View, count: int) -> Draws:
    """One after another, for decisions that depend on those before them."""
    seed, stream = view.experiment.settings.seed, view.snapshot.stream
    generator = random.Random(seed)
    if stream:
        generator.setstate((3, _STREAM.unpack(stream), None))
    rng = PythonRng(generator)
    beliefs, odds = replace(view.beliefs, issued=view.beliefs.issued.copy()), view.odds
    picks: list[Pick] = []
    for _ in range(count):
        if picks and odds.reads_issued:
            odds = view.steering.odds(beliefs, odds.arms)
        picks.append(_pick(odds, view.steering.draw(beliefs, odds, rng)))
        beliefs.issued[picks[-1].arm] += 1
    stream = b"" if seed is None else _STREAM.pack(*generator.getstate()[1])
    return Draws(picks, view.snapshot.turn, stream)


def _pick(odds: Odds, position: int) -> Pick:
    arm, propensity = odds.arms[position], odds.propensities[position]
    if odds.restricted:
        return Pick(arm, RESTRICTED, 0.0, propensity)
    return Pick(arm, 0, min(odds.propensities) / propensity if propensity else 0.0, propensity)

"""Drawing arms from a view. Nothing is consumed until the store accepts the group."""

import random
import struct
from bisect import bisect
from functools import partial
from itertools import accumulate

import numpy as np

from agent.model.guardrails import shown_shares, with_odds
from agent.model.ticket import COMPARED, HOLDOUT, RESTRICTED, Pick
from agent.model.view import View
from policies.analysis import verdict
from policies.randomness import PythonRng
from policies.ranking.lists import Ranker
from policies.steering import Propensities

_STREAM = struct.Struct(">625I")  # the Mersenne Twister's words and its position
_UNSEEDED = random.Random()
_new_pick = partial(tuple.__new__, Pick)  # in half the time that `Pick` takes


class Sampler:
    """Makes one group's draws, each in the light of those before it."""

    def __init__(self, view: View) -> None:
        self.picks: list[Pick] = []
        self._view = view
        seed = view.experiment.settings.seed
        self._seeded = self._in_turn = seed is not None
        self._generator = random.Random(seed) if self._seeded else _UNSEEDED
        if view.snapshot.stream:
            self._generator.setstate((3, _STREAM.unpack(view.snapshot.stream), None))
        self._counted = 0  # picks that the view knows of

    @property
    def turn(self) -> bytes:
        """Set if the picks hold only while nobody else has chosen."""
        return self._view.snapshot.turn if self._in_turn else b""

    @property
    def stream(self) -> bytes:
        """A seeded generator's state after the picks."""
        return _STREAM.pack(*self._generator.getstate()[1]) if self._seeded else b""

    def draw(self, arms: tuple[int, ...], count: int = 1) -> None:
        while count:
            since = len(self.picks) - self._counted
            if since >= self._view.lasts:
                self._count_picks()
                continue
            propensities = self._view.propensities(arms)
            self._in_turn |= propensities.reads_issued
            room = (1 if propensities.reads_issued else self._view.lasts) - since
            if room > 0:
                self._sample(propensities, min(room, count))
                count -= min(room, count)
            else:
                self._count_picks()

    def draw_list(self, arms: tuple[int, ...], count: int) -> None:
        """A pick for each of the first positions."""
        ranker, experiment = self._ranker(arms), self._view.experiment
        drawn, is_holdout = ranker.draw(self._generator, count)
        flags = RESTRICTED * experiment.restricts(arms)
        if experiment.settings.holdout:
            flags |= COMPARED | HOLDOUT * is_holdout
        for position, (arm, propensity) in enumerate(drawn, 1):
            self.picks.append(_new_pick((arm, flags, position, propensity)))

    def fill_list(self, arms: tuple[int, ...], kept: list[int | None]) -> None:
        """A pick for each position that has no arm in `kept`, from the top down."""
        gaps = [position for position, arm in enumerate(kept, 1) if arm is None]
        drawn = self._ranker(arms).fill(self._generator, kept)
        for position, (arm, propensity) in zip(gaps, drawn, strict=True):
            self.picks.append(Pick(arm, RESTRICTED, position, propensity))

    def _ranker(self, arms: tuple[int, ...]) -> Ranker:
        if len(self.picks) - self._counted >= self._view.lasts:
            self._count_picks()
        return self._view.ranker(arms)

    def is_warming(self, arms: tuple[int, ...]) -> bool:
        """Whether any of these arms has yet to be issued."""
        unissued = {arm for arm in arms if not self._view.evidence.issued[arm]}
        return bool(unissued and unissued - {pick.arm for pick in self.picks})

    def draw_by(self, propensities: list[float], arms: tuple[int, ...]) -> None:
        """One draw among `arms`, by propensities for all the arms that the view did not give."""
        experiment, generator = self._view.experiment, self._generator
        arm = _drawn(generator, propensities)
        flags = RESTRICTED if experiment.restricts(arms) else 0
        if holdout := experiment.steering.holdout_among(arms):
            share = 1 / len(arms) if experiment.control is None else arm == experiment.control
            is_holdout = generator.random() * propensities[arm] < holdout * share
            flags |= COMPARED | HOLDOUT * is_holdout
        self.picks.append(Pick(arm, flags, 0.0, min(propensities[arm], 1.0)))

    def _count_picks(self) -> None:
        arms = [pick.arm for pick in self.picks[self._counted :]]
        decisions = np.bincount(arms, minlength=self._view.evidence.arms)
        self._view = self._view.after(decisions.astype(float))
        self._counted = len(self.picks)

    def _sample(self, propensities: Propensities, count: int) -> None:
        steering, generator = self._view.experiment.steering, self._generator
        if self._seeded and steering.leaves_policy_alone:
            evidence, rng = self._view.evidence, PythonRng(generator)
            positions = [steering.draw(evidence, propensities, rng) for _ in range(count)]
        elif self._seeded and count > 1:  # the stream may not depend on how requests are grouped
            for _ in range(count):
                self._sample(propensities, 1)
            return
        elif count == 1:
            positions = [_drawn(generator, propensities.values)]
        else:
            positions = generator.choices(
                range(len(propensities.arms)), propensities.values, k=count
            )
        smallest, known = min(propensities.values), {}
        for position in set(positions):
            known[position] = self._pick(propensities, position, smallest)
        picks = list(map(known.__getitem__, positions))
        if propensities.holdout:
            picks = [
                pick._replace(flags=pick.flags | HOLDOUT)
                if generator.random() * pick.propensity < propensities.held(position)
                else pick
                for pick, position in zip(picks, positions, strict=True)
            ]
        self.picks += picks

    def _pick(self, propensities: Propensities, position: int, smallest: float) -> Pick:
        arm, propensity = propensities.arms[position], propensities.values[position]
        flags = COMPARED if propensities.holdout else 0
        if propensities.warming or self._view.experiment.restricts(propensities.arms):
            return Pick(arm, flags | RESTRICTED, 0.0, propensity)
        weight = verdict.weight(propensity, smallest)
        if self._view.experiment.guardrails:
            weight = with_odds(weight, self._odds(propensities, position))
        return Pick(arm, flags, weight, propensity)

    def _odds(self, propensities: Propensities, position: int) -> float:
        """How many times likelier the control was to be drawn and shown than this arm."""
        arms, values, control = (
            propensities.arms,
            propensities.values,
            self._view.experiment.control,
        )
        if control not in arms or not values[position]:
            return 0.0
        shown = shown_shares(self._view.counts)
        return float(
            values[arms.index(control)]
            * shown[control]
            / (values[position] * shown[arms[position]])
        )


def free_pick(view: View) -> Pick | None:
    """As `Sampler` would draw among all the arms of a plain experiment, unless it needs a turn."""
    propensities = view.propensities(view.experiment.served)
    if propensities.reads_issued:
        return None
    values = propensities.values
    position = _drawn(_UNSEEDED, values)
    propensity = values[position]
    return Pick(propensities.arms[position], 0, verdict.weight(propensity, min(values)), propensity)


def _drawn(generator: random.Random, chances: list[float]) -> int:
    """One index, just as `generator.choices` would draw it."""
    cumulative = list(accumulate(chances))
    return bisect(cumulative, generator.random() * cumulative[-1], 0, len(chances) - 1)

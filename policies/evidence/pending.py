"""Decisions that await their rewards, as exploration that is already bought.

An arm is owed the trials that it would have if its decisions were answered as often as the whole
experiment's are. So a new arm's backlog counts:

>>> shown, answered = np.array([9_000.0, 1_000.0]), np.array([9_000.0, 0.0])
>>> Backlog(shown, answered, shown - answered).awaited().round().tolist()
[0.0, 1000.0]

The standing backlog of an application that reports one decision in ten comes to next to nothing:

>>> Backlog(shown, shown / 10, shown * 0.9).awaited().round().tolist()
[10.0, 1.0]
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from policies.arrays import Bools, Floats, total
from policies.evidence.counts import Evidence

TRUSTED = 10.0  # answered decisions that each arm starts with, so that the very first ones count
MATERIAL = 0.1  # the growth in an arm's trials that is worth weighing the arms again for
# And by this many trials more. A randomised policy spreads its decisions meanwhile, so it can wait.
SLACK, RANDOMISED_SLACK = 1.0, 4.0
ARMS_PER_DECISION = 8  # the most that are weighed again, on average, however fast they change


@dataclass(eq=False)
class Backlog:
    """Counts are shaped [..., K]."""

    shown: Floats  # decisions that were not cancelled
    answered: Floats  # the trials that they have made
    pending: Floats  # those that may yet be answered
    kept: Floats | None = None  # under a half-life, what is left of each arm's trials, as a share

    @cached_property
    def share(self) -> Floats:
        """Of decisions that are answered, as a rule."""
        # The arms with the most answers say what is usual, so a new arm's backlog hardly does.
        say = self.answered + 1.0
        answered = total(say * (self.answered + TRUSTED))
        share: Floats = answered / total(say * (self.shown + TRUSTED))
        return share

    def awaited(self) -> Floats:
        """The trials that each arm is owed."""
        owed = np.minimum(self.shown * self.share - self.answered, self.pending * self.share)
        return np.asarray(np.maximum(owed if self.kept is None else owed * self.kept, 0.0))

    def after(self, decisions: Floats) -> "Backlog":
        return Backlog(self.shown + decisions, self.answered, self.pending + decisions, self.kept)

    def rows(self, mask: Bools) -> "Backlog":
        kept = None if self.kept is None else self.kept[mask]
        return Backlog(self.shown[mask], self.answered[mask], self.pending[mask], kept)


def kept(faded: Floats, lifetime: Floats) -> Floats:
    """Old decisions that were never answered must fade too, or they would outweigh the trials."""
    return (faded + 1.0) / (lifetime + 1.0)


def lasts(evidence: Evidence, chances: Floats, backlog: Backlog, randomised: bool) -> Floats:
    """How many decisions may be drawn from these chances before they matter, shaped [...]."""
    known = evidence.trials
    if evidence.awaited is not None:
        known, chances = known + evidence.awaited, chances * backlog.share
    slack = RANDOMISED_SLACK if randomised else SLACK
    pace = (chances / (known + slack / MATERIAL)).max(axis=-1)
    decisions: Floats = np.maximum(MATERIAL / pace, evidence.arms / ARMS_PER_DECISION)
    return np.ceil(decisions)


def anticipated(evidence: Evidence) -> Evidence:
    """As if the awaited trials had come, at the rates that all the arms' evidence suggests.

    Under a flat prior an arm's own mean would not do: at low rates, a new arm would stay near 50%.

    >>> evidence = Evidence.from_counts([200, 0], [9_800, 0], awaited=[0, 1_000])
    >>> anticipated(evidence).successes.round().tolist()
    [200.0, 15.0]
    """
    return evidence if evidence.awaited is None else evidence.after(evidence.awaited)

"""All that an experiment's lessons have taught, and the checkpoint that saves it."""

import io
import zlib
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from pydantic_core import from_json

from agent.model.context.declaration import MOST_ARMS
from agent.model.context.features import Features
from agent.model.context.lessons import HEAD, REMOVAL, TALLIES, Batch
from agent.model.context.segments import (
    REVIEW_EVERY,
    Additions,
    Arrays,
    Categories,
    Numbers,
    Segment,
)
from agent.model.errors import damaged
from agent.model.experiment import Experiment
from policies.context.learner import Learner

_TABLES: dict[str, type[Categories | Numbers]] = {"category": Categories, "number": Numbers}


class Knowledge:
    """The same lessons give the same knowledge, in whatever batches and through any checkpoint."""

    def __init__(self) -> None:
        self.count = 0  # of the lessons
        self.mark = b""  # the last of them
        self.taught = 0  # those that the learner has had from this object
        self.learner = Learner()
        self.removed = 0  # arms
        self._departed = 0  # their decisions
        self._all = np.zeros((0, len(TALLIES)))  # by arm
        self._tables: dict[int, Categories | Numbers] = {}  # by feature

    @property
    def nbytes(self) -> int:
        return self.learner.nbytes + sum(table.tallies.nbytes for table in self._tables.values())

    @property
    def crowded(self) -> list[int]:
        """The categories with more values than there is room for."""
        full = [i for i, t in self._tables.items() if isinstance(t, Categories) and t.is_crowded]
        return sorted({*full, *self.learner.crowded})

    def learn(self, experiment: Experiment, text: bytes, mark: bytes) -> None:
        """From the next lessons, joined by commas."""
        features = experiment.features
        assert features
        self._add_tables(features)
        for batch in self._batches(experiment, features, text):
            if isinstance(batch, int):
                self._remove(batch)
                continue
            if taught := batch.taught():
                self.learner.learn(features.kinds, taught)
                self.taught += len(taught.arms)
            self._tally(batch)
        self.mark = mark

    def _batches(
        self, experiment: Experiment, features: Features, text: bytes
    ) -> list[Batch | int]:
        """Cut where the segments are reviewed. A number is a row to remove."""
        cap, silence = experiment.rewards.cap_in_steps, experiment.settings.feedback != "explicit"
        rows = MOST_ARMS if experiment.seating else len(experiment.arms)
        try:
            lessons = from_json(b"[%b]" % text)
            removals = {at for at, lesson in enumerate(lessons) if lesson[2] == REMOVAL}
            reviews = range(REVIEW_EVERY - self.count % REVIEW_EVERY, len(lessons), REVIEW_EVERY)
            cuts = sorted({0, *reviews, *removals, *(at + 1 for at in removals), len(lessons)})
            if all(0 <= lesson[HEAD - 2] < rows for lesson in lessons):
                return [
                    int(lessons[start][HEAD - 2])
                    if start in removals
                    else Batch.of(lessons[start:end], features, cap, silence)
                    for start, end in pairwise(cuts)
                ]
        except (ValueError, TypeError, OverflowError, LookupError):
            pass
        raise damaged(experiment.name, "its key 'lessons' cannot be read")

    def _remove(self, arm: int) -> None:
        self.learner.remove(arm)
        self._departed += int(self._all[arm : arm + 1, 0].sum())
        self._all = np.delete(self._all, slice(arm, arm + 1), axis=0)
        for table in self._tables.values():
            table.tallies = np.delete(table.tallies, slice(arm, arm + 1), axis=1).copy(order="C")
        self.removed += 1
        self._count(1)

    def segments(self, experiment: Experiment, feature: int) -> list[Segment] | None:
        """None if it has learned of a removal since those settings."""
        assert experiment.features
        if self.removed != experiment.record.roster.removed:
            return None
        self._add_tables(experiment.features)
        found = self._tables[feature].segments(len(experiment.arms))
        return [Segment(about, tallies.copy()) for about, tallies in found]

    def _add_tables(self, features: Features) -> None:
        """A feature that is added late was missing from all that came before."""
        for index, kind in enumerate(features.kinds):
            if index not in self._tables and kind.type in _TABLES:
                table = self._tables[index] = _TABLES[kind.type]()
                table.tallies = np.array([self._all, 0 * self._all])

    def _tally(self, batch: Batch) -> None:
        additions = Additions.of(batch)
        for index, table in self._tables.items():
            sent = batch.sent[index] if index < len(batch.sent) else ()
            table.add(batch.contexts[index], sent, batch, additions)
        self._all = np.pad(self._all, [(0, max(0, additions.arms - len(self._all))), (0, 0)])
        np.add.at(self._all.reshape(-1), additions.cells, additions.amounts)
        self._count(len(batch.arms))

    def _count(self, lessons: int) -> None:
        self.count += lessons
        if self.count % REVIEW_EVERY == 0:
            for table in self._tables.values():
                if isinstance(table, Categories):
                    table.review(self._departed + int(self._all[:, 0].sum()))

    def dump(self) -> Arrays:
        """Copies, so that learning can go on while they are packed."""
        own: dict[str, Any] = {
            "count": self.count,
            "mark": np.frombuffer(self.mark, np.uint8),
            "all": self._all,
            "departed": [self.removed, self._departed],
        }
        own["tables"] = [(i, int(isinstance(t, Numbers))) for i, t in self._tables.items()]
        for index, table in self._tables.items():
            own |= {f"{index}.{name}": array for name, array in table.dump().items()}
        learned = {f"learner.{name}": array for name, array in self.learner.dump().items()}
        return learned | {name: np.array(array) for name, array in own.items()}

    @classmethod
    def unpacked(cls, checkpoint: bytes) -> Self:
        """Raises ValueError."""
        knowledge = cls()
        try:
            with np.load(io.BytesIO(checkpoint)) as file:
                arrays = dict(file)
            knowledge.count, knowledge.mark = int(arrays["count"]), arrays["mark"].tobytes()
            knowledge._all = arrays["all"]
            knowledge.removed, knowledge._departed = map(int, arrays["departed"])
            knowledge.learner = Learner.load(_under("learner", arrays))
            for index, is_number in arrays["tables"].tolist():
                table = knowledge._tables[index] = Numbers() if is_number else Categories()
                table.load(_under(str(index), arrays))
        except (BadZipFile, EOFError, LookupError, TypeError, zlib.error) as error:
            raise ValueError("it is not a checkpoint") from error
        return knowledge


def pack(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def _under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}

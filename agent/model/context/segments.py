"""Each arm's tallies by a feature's value, in bounded memory. No policy reads them.

Every lesson is in exactly one row of a table, the same for all of a decision's lessons, so the rows
add up to the experiment's counts. A table depends on the lessons alone, and not on their batches.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic_core import from_json, to_json

from agent.model.context.features import category_text
from agent.model.context.lessons import TALLIES, Batch
from policies.arrays import Bools, Floats, Ints

MOST_ROWS = 256
REVIEW_EVERY = 1024  # lessons
LEAST_TO_ENTER = 8  # decisions since the last review
RANGES = 8
FEW = 32  # decisions, up to which a value may be one visitor's own, and goes when they are erased
MISSING, OTHER, FIRST = 0, 1, 2  # rows

Arrays = Mapping[str, np.ndarray[Any, Any]]


class Segment(NamedTuple):
    about: dict[str, Any]
    tallies: Floats  # [K, TALLIES]


class Additions(NamedTuple):
    """A batch's tallies that are not 0."""

    lessons: Ints
    cells: Ints  # within a row
    amounts: Floats
    arms: int

    @classmethod
    def of(cls, batch: Batch) -> Self:
        lessons, columns = np.nonzero(batch.tallies)
        cells = batch.arms[lessons] * len(TALLIES) + columns
        return cls(lessons, cells, batch.tallies[lessons, columns], int(batch.arms.max()) + 1)


class Table:
    def __init__(self) -> None:
        self.tallies = np.zeros((FIRST, 0, len(TALLIES)))

    def _count(self, rows: Ints, additions: Additions) -> None:
        self.tallies = _at_least(self.tallies, int(rows.max()) + 1, additions.arms)
        cells = rows[additions.lessons] * self.tallies[0].size + additions.cells
        np.add.at(self.tallies.reshape(-1), cells, additions.amounts)

    def _ends(self, arms: int) -> list[Segment]:
        tallies = _at_least(self.tallies, FIRST, arms)
        ends = [
            Segment({"value": "(other)", "other": True}, tallies[OTHER]),
            Segment({"value": None}, tallies[MISSING]),
        ]
        return [each for each in ends if each.tallies.any()]


class Categories(Table):
    """The first values get a row each. Later ones share one, until they prove to be commoner."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[str | None, int] = {None: MISSING}
        self._sent: list[Any] = [None] * FIRST
        self._since = np.zeros(FIRST + MOST_ROWS, np.int64)  # earlier decisions are in OTHER
        self._lately = np.zeros(FIRST + MOST_ROWS)  # decisions, halved at each review
        self._outside: Counter[str] = Counter()
        self._sent_outside: dict[str, Any] = {}
        self._rare: dict[str, list[int]] = {}  # the positions of the values that have had few

    @property
    def is_crowded(self) -> bool:
        return bool(self._lately[OTHER] >= 1)

    def add(self, texts: Any, sent: Sequence[Any], batch: Batch, additions: Additions) -> None:
        rows = np.fromiter(map(self._rows.get, texts, repeat(OTHER)), np.int64, len(texts))
        is_decision = batch.tallies[:, 0] > 0
        if strangers := np.flatnonzero(is_decision & (rows == OTHER)).tolist():
            for index in strangers:
                self._meet(texts[index], sent[index])
            rows = np.fromiter(map(self._rows.get, texts, repeat(OTHER)), np.int64, len(texts))
        if self._rare:
            self._follow_rare(texts, batch.positions, is_decision)
        rows[batch.positions < self._since[rows]] = OTHER
        self._lately += np.bincount(rows[is_decision], minlength=len(self._lately))
        self._count(rows, additions)

    def _meet(self, text: str, sent: Any) -> None:
        if text in self._rows:
            return
        if text not in self._outside:
            self._rare[text] = []
        if len(self._sent) < FIRST + MOST_ROWS:
            self._rows[text] = len(self._sent)
            self._sent.append(sent)
        else:
            self._outside[text] += 1
            self._sent_outside[text] = sent

    def _follow_rare(self, texts: Any, positions: Ints, is_decision: Bools) -> None:
        is_rare = np.fromiter(map(self._rare.__contains__, texts), bool, len(texts))
        for index in np.flatnonzero(is_rare & is_decision).tolist():
            if (own := self._rare.get(texts[index])) is not None:
                own.append(int(positions[index]))
                if len(own) > FEW:
                    del self._rare[texts[index]]

    def erase(self, position: int) -> None:
        """A value goes with the last of its decisions, and they then count as having none."""
        text = next((text for text, own in self._rare.items() if position in own), None)
        if text is None:
            return
        self._rare[text].remove(position)
        if self._rare[text]:
            return
        del self._rare[text]
        if (row := self._rows.pop(text, None)) is None:
            del self._outside[text], self._sent_outside[text]
            return
        self.tallies[MISSING] += self.tallies[row]
        self.tallies = np.delete(self.tallies, row, axis=0)
        self._since = np.append(np.delete(self._since, row), 0)
        self._lately = np.append(np.delete(self._lately, row), 0.0)
        del self._sent[row]
        self._rows = {text: each - (each > row) for text, each in self._rows.items()}

    def review(self, decisions: int) -> None:
        """`decisions` is how many there have been."""
        for text, count in self._outside.most_common(MOST_ROWS):
            # Of those that are as rare of late, the one with the least to lose.
            lifetime = self.tallies[FIRST:, :, 0].sum(axis=1) / (1 + decisions)
            row = FIRST + int(np.argmin(self._lately[FIRST:] + lifetime))
            if count < max(LEAST_TO_ENTER, 2 * self._lately[row]):
                break
            self.tallies[OTHER] += self.tallies[row]
            self.tallies[row] = 0
            del self._rows[category_text(self._sent[row])]
            self._rows[text], self._sent[row] = row, self._sent_outside[text]
            self._since[row], self._lately[row] = decisions, count
        self._lately /= 2
        self._outside, self._sent_outside = Counter(), {}
        self._rare = {text: own for text, own in self._rare.items() if text in self._rows}

    def segments(self, arms: int) -> list[Segment]:
        tallies = _at_least(self.tallies, len(self._sent), arms)
        own = [Segment({"value": self._sent[row]}, tallies[row]) for row in self._rows.values()][1:]
        own.sort(key=lambda each: (-each.tallies[:, 0].sum(), category_text(each.about["value"])))
        return [each for each in own if each.tallies.any()] + self._ends(arms)

    def dump(self) -> Arrays:
        outside = [(self._sent_outside[text], count) for text, count in self._outside.items()]
        values = np.frombuffer(to_json([self._sent, outside, self._rare]), np.uint8)
        return {
            "tallies": self.tallies,
            "since": self._since,
            "lately": self._lately,
            "values": values,
        }

    def load(self, arrays: Arrays) -> None:
        self.tallies, self._since = arrays["tallies"], arrays["since"]
        self._lately = arrays["lately"]
        self._sent, outside, self._rare = from_json(arrays["values"].tobytes())
        self._rows |= {category_text(v): row for row, v in enumerate(self._sent) if row >= FIRST}
        self._outside = Counter({category_text(sent): count for sent, count in outside})
        self._sent_outside = {category_text(sent): sent for sent, _ in outside}


class Numbers(Table):
    """A row holds the numbers that agree in their first bits. As rows run out, fewer bits count."""

    def __init__(self) -> None:
        super().__init__()
        self._spare_bits = 0
        self._lows, self._highs = np.zeros(0), np.zeros(0)  # of each row from FIRST on, in order

    def add(self, numbers: Any, _: Sequence[Any], batch: Batch, additions: Additions) -> None:
        rows = np.full(len(numbers), MISSING)
        there = ~np.isnan(numbers)
        given = numbers[there] + 0.0  # which makes a 0 of -0
        known, keys = self._keys(self._lows), self._keys(given)
        places = np.searchsorted(known, keys)
        if len(given) and (places.max() == len(known) or (known[places] != keys).any()):
            self._make_rows(given)
            places = np.searchsorted(self._keys(self._lows), self._keys(given))
        np.minimum.at(self._lows, places, given)
        np.maximum.at(self._highs, places, given)
        rows[there] = FIRST + places
        self._count(rows, additions)

    def _keys(self, numbers: Floats) -> Ints:
        """In the numbers' own order."""
        bits = numbers.view(np.int64)
        return np.where(bits < 0, ~(bits & (2**63 - 1)), bits) >> self._spare_bits

    def _make_rows(self, numbers: Floats) -> None:
        keys = np.unique(self._keys(np.concatenate([self._lows, numbers])))
        while len(keys) > MOST_ROWS:
            keys, self._spare_bits = np.unique(keys >> 1), self._spare_bits + 1
        old, new = (np.searchsorted(keys, self._keys(each)) for each in (self._lows, numbers))
        lows, highs = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
        np.minimum.at(lows, np.append(old, new), np.append(self._lows, numbers))
        np.maximum.at(highs, np.append(old, new), np.append(self._highs, numbers))
        tallies = _at_least(self.tallies[:FIRST], FIRST + len(keys), 0)
        np.add.at(tallies, FIRST + old, self.tallies[FIRST:])
        self._lows, self._highs, self.tallies = lows, highs, tallies

    def segments(self, arms: int) -> list[Segment]:
        """In ranges of about as many decisions each."""
        tallies = _at_least(self.tallies, FIRST, arms)[FIRST:]
        decisions = tallies[:, :, 0].sum(axis=1)
        groups = np.arange(len(decisions))
        if len(groups) > RANGES:
            groups = RANGES * (decisions.cumsum() - decisions / 2) // max(1, decisions.sum())
        ranges = [groups == group for group in np.unique(groups)]
        ends = [(float(self._lows[rows][0]), float(self._highs[rows][-1])) for rows in ranges]
        found, plain = [], _told_apart({end for pair in ends for end in pair})
        for rows, (low, high) in zip(ranges, ends, strict=True):
            text = plain[low] if low == high else f"{plain[low]} to {plain[high]}"
            found.append(Segment({"value": text, "low": low, "high": high}, tallies[rows].sum(0)))
        return found + self._ends(arms)

    def dump(self) -> Arrays:
        ends, bits = np.array([self._lows, self._highs]), np.array(self._spare_bits)
        return {"tallies": self.tallies, "ends": ends, "spare_bits": bits}

    def load(self, arrays: Arrays) -> None:
        self.tallies, self._spare_bits = arrays["tallies"], int(arrays["spare_bits"])
        self._lows, self._highs = arrays["ends"]


def _told_apart(numbers: set[float]) -> dict[float, str]:
    """Each in six digits, or as many more as it takes for no two to read the same."""
    for digits in range(6, 18):
        texts = {number: _plain(number, digits) for number in numbers}
        if len(set(texts.values())) == len(texts):
            break
    return texts


def _plain(number: float, digits: int) -> str:
    return f"{number:.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:.{digits}g}"


def _at_least(tallies: Floats, rows: int, arms: int) -> Floats:
    more = [(0, max(0, rows - len(tallies))), (0, max(0, arms - tallies.shape[1])), (0, 0)]
    return np.pad(tallies, more) if more[0][1] or more[1][1] else tallies

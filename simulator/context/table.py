"""A table whose rows have a context: of every arm's reward, or of one right label."""

import hashlib
import heapq
import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from policies.arrays import Floats
from policies.context.inputs import Contexts, Feature, Values
from simulator.context import reading
from simulator.context.columns import MISSING, Column
from simulator.context.reading import MAX_ARMS, MAX_FEATURES, MAX_WIDTH, Reading, Wanted
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import Row, Sheet, open_sheet, shown
from simulator.inputs.table import UNNAMED, arm_name, table_of

MAX_CELLS = 5_000_000  # held as text
MAX_FEATURE_NAME = 64
MAX_CATEGORY = 128  # bytes of JSON, so that a whole context fits the agent's 16 KiB
MANY_ROWS = 100  # from which a pattern in the labels is not chance

Warn = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class ContextTable:
    arms: tuple[str, ...]
    rewards: Floats  # [rows, arms]
    cap: float | None  # if the rewards are amounts
    features: dict[str, Feature]  # under names that the agent takes
    contexts: Contexts
    reading: Reading

    def between(self, start: int, stop: int) -> Contexts:
        return [values[start:stop] for values in self.contexts]


@dataclass(frozen=True)
class Order:
    """Which rows are played: the first `horizon`, of the file's order or of one fixed shuffle."""

    horizon: int | None = None
    shuffle: bool = False

    def pick(self, rows: Iterable[Row]) -> list[Row]:
        if self.horizon is not None and self.horizon < 1:
            raise ValueError(f"the horizon must be at least 1, not {self.horizon}")
        rest = iter(rows)
        if (first := next(rest, None)) is None:
            return []
        most = MAX_CELLS // len(first.cells)
        count = min(self.horizon or most + 1, most + 1)
        every = chain([first], rest)
        if self.shuffle:
            rng = random.Random(0)
            picked = heapq.nsmallest(count, every, key=lambda _: rng.random())
        else:
            picked = list(islice(every, count))
        if len(picked) > most:
            raise ValueError(
                f"{first.sheet.name} is over the limit of {MAX_CELLS:,} cells; "
                f"give a --horizon of up to {most:,}"
            )
        if self.horizon and len(picked) < self.horizon:
            raise ValueError(
                f"the horizon must be from 1 to the table's {len(picked):,} rows, "
                f"not {self.horizon}"
            )
        return picked


def read_labelled(path: Path, label: str, wanted: Wanted, order: Order, warn: Warn) -> ContextTable:
    """An arm for each label, which pays 1 in that label's rows. Bad input is a ValueError."""
    with open_sheet(path, [label, *wanted.names]) as sheet:
        place = sheet.position(label)
        others = [p for p in range(len(sheet.header)) if p != place]
        places = _context_places(sheet, wanted, [place], "the label") or others
        _check_width(sheet, places, wanted)
        rows = order.pick(_labelled_rows(sheet, place, warn))
    labels = [" ".join(row.cells[place].split()) for row in rows]
    lines = {name: row.line for name, row in zip(labels[::-1], rows[::-1], strict=True)}
    arms = tuple(sorted(lines))
    if len(arms) < 2:
        raise ValueError(
            f"{path}: column {shown(label)} has {'one label' if arms else 'no label'} in the rows "
            "played, and a bandit needs two"
            + ("; if the file is sorted, give --shuffle" if arms and order.horizon else "")
        )
    if message := spelling_warning("labels", alike(lines)):
        warn(message)
    rewards = np.eye(len(arms))[[arms.index(name) for name in labels]]
    table = _with_context(arms, rewards, None, rows, places, wanted, warn)
    if len(rows) >= MANY_ROWS:
        for message in _doubts(labels, rows, table.reading):
            warn(message)
    return table


def read_rewards(
    path: Path, arms: Sequence[str], cap: float | None, wanted: Wanted, order: Order, warn: Warn
) -> ContextTable:
    """The arms are those named or else found as in any table. Bad input is a ValueError."""
    with open_sheet(path, [*arms, *wanted.names]) as sheet:
        rewarding = [sheet.position(name) for name in arms]
        places = _context_places(sheet, wanted, rewarding, "an arm's reward")
        _check_width(sheet, places, wanted)
        rows = order.pick(sheet)
        in_file = sorted(rows, key=lambda row: row.line)
        table = table_of(sheet, iter(in_file), arms, warn, cap, besides=places)
    if len(table.arms) > MAX_ARMS:
        raise ValueError(f"with context there are up to {MAX_ARMS} arms, not {len(table.arms):,}")
    by_line = {row.line: paid for row, paid in zip(in_file, table.rows, strict=True)}
    rewards = np.array([by_line[row.line] for row in rows], dtype=np.float64)
    return _with_context(table.arms, rewards, cap, rows, places, wanted, warn)


def _context_places(sheet: Sheet, wanted: Wanted, hidden: Sequence[int], what: str) -> list[int]:
    for name in (*wanted.names, *wanted.types):
        if sheet.position(name) in hidden:
            raise ValueError(f"column {shown(name)} is {what}, so it cannot be context")
    places = list(dict.fromkeys(map(sheet.position, wanted.names)))
    for name in wanted.types:
        if places and sheet.position(name) not in places:
            raise ValueError(f"--type names {shown(name)}, which --context does not")
    return places


def _check_width(sheet: Sheet, places: Sequence[int], wanted: Wanted) -> None:
    """Before any row is read. There is room for a few that turn out to be ids."""
    if len(places) - len(wanted.types) > MAX_WIDTH + 8:
        raise sheet.error(
            sheet.header_line,
            f"{len(places):,} columns of context, over the limit of {MAX_WIDTH}; "
            "name fewer with --context",
        )


def _labelled_rows(sheet: Sheet, place: int, warn: Warn) -> Iterator[Row]:
    labels: set[str] = set()
    warned = False
    for row in sheet:
        if (label := row.cells[place]).lower() in MISSING:
            if not warned:
                first = f"line {row.line}" + (f", with {shown(label)}" if label else "")
                warn(f"Rows with no label are left out. The first is {first}.")
            warned = True
            continue
        if label not in labels:
            labels.add(label)
            arm_name(sheet, row.line, label)
            if len(labels) > MAX_ARMS:
                raise row.error(
                    f"column {shown(sheet.header[place])} has over {MAX_ARMS} labels, the most "
                    "arms with context; does it hold a quantity or an id?"
                )
        yield row


def _doubts(labels: Sequence[str], rows: Sequence[Row], read: Reading) -> Iterator[str]:
    """What would make the figures flatter a policy."""
    counts = Counter(labels)
    by_chance = len(labels) - sum(n * n for n in counts.values()) / len(labels)
    if sum(a != b for a, b in pairwise(labels)) < by_chance / 2 and by_chance > 20:
        yield "The labels come in runs, as in a sorted file. Unless that is real, give --shuffle."
    for place, heading in enumerate(rows[0].sheet.header):
        if heading in read.features:
            cells = [row.cells[place] for row in rows]
            if len(set(cells)) == len(set(zip(cells, labels, strict=True))) == len(counts):
                yield (
                    f"Column {shown(heading)} matches the label one for one. "
                    f"If it is a copy, give --type {shown(heading + '=skip', 200)}."
                )


def _with_context(
    arms: tuple[str, ...],
    rewards: Floats,
    cap: float | None,
    rows: Sequence[Row],
    places: Sequence[int],
    wanted: Wanted,
    warn: Warn,
) -> ContextTable:
    sheet = rows[0].sheet
    in_file = sorted(rows, key=lambda row: row.line)
    lines = [row.line for row in in_file]
    types = {sheet.header[sheet.position(name)]: kind for name, kind in wanted.types.items()}
    columns: dict[Column, int] = {}
    unnamed = {}
    for place in places:
        name = sheet.header[place]
        if UNNAMED.fullmatch(name) and not wanted.names and name not in types:
            unnamed[f"column {place + 1}"] = "no name"
            continue
        if sheet.header.count(name) > 1:
            raise sheet.error(sheet.header_line, f"more than one column is named {shown(name)}")
        columns[column := Column(name, sheet.name, sheet.delimiter)] = place
        column.add([row.cells[place] for row in in_file], lines)
    kept, read = reading.settle(list(columns), types, bool(wanted.names), warn)
    features = [
        (each.name, each.feature, _sendable(each.read([row.cells[columns[each]] for row in rows])))
        for each in kept
    ]
    if len(features) > MAX_FEATURES:
        features = _numbers_together(features)
    reading.check_size([feature for _, feature, _ in features])
    names = _feature_names([name for name, _, _ in features])
    return ContextTable(
        arms,
        rewards,
        cap,
        {name: feature for name, (_, feature, _) in zip(names, features, strict=True)},
        [values for _, _, values in features],
        Reading(read.features, unnamed | read.skipped),
    )


def _numbers_together(
    features: Sequence[tuple[str, Feature, Values]],
) -> list[tuple[str, Feature, Values]]:
    """One vector holds more numbers than there may be features, but none that is missing."""
    whole, rest = [], []
    for name, feature, values in features:
        if feature.type == "number" and not np.isnan(np.asarray(values)).any():
            whole.append(np.asarray(values))
        else:
            rest.append((name, feature, values))
    if whole:
        rest.append(("numbers", Feature("vector", len(whole)), np.stack(whole, axis=1)))
    return rest


def _feature_names(headings: Sequence[str]) -> list[str]:
    """The headings or, if the agent would not take them all, their numbers."""
    fit = all(0 < len(name) <= MAX_FEATURE_NAME and name.isprintable() for name in headings)
    if fit and len(set(headings)) == len(headings):
        return list(headings)
    return [f"feature {number}" for number in range(1, len(headings) + 1)]


def _sendable(values: Values) -> Values:
    """A category that is too long for the agent goes by its hash."""
    if isinstance(values, np.ndarray):
        return values
    return [
        hashlib.sha256(text.encode()).hexdigest()
        if text and len(json.dumps(text)) > MAX_CATEGORY
        else text
        for text in values
    ]

"""The contexts of a log's usable rows, kept on disk: first as they were read, then as numbers."""

import marshal
import zlib
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import IO

import numpy as np

from policies.arrays import Floats
from policies.context.inputs import Contexts, Feature, Values
from simulator.context import reading
from simulator.context.cells import READ_UNASKED, Typed, context_of
from simulator.context.columns import Cell, Column
from simulator.context.reading import MAX_ARMS, MAX_FEATURES, Reading, Wanted
from simulator.inputs.spreadsheet import shown

BUFFER = 1_024
MOST_NAMES = 4 * MAX_FEATURES  # there is room for those that are skipped


class LoggedContexts:
    """Unless their columns are named by the user, they are JSON objects in the column `context`."""

    def __init__(
        self, cells: IO[bytes], numbers: IO[bytes], file: str, delimiter: str, wanted: Wanted
    ) -> None:
        self.asked_for = bool(wanted.names or wanted.types)
        self.features: list[Feature] = []
        self.reading = Reading({}, {})
        self.warnings: list[str] = []
        self._cells, self._numbers = cells, numbers
        self._file, self._delimiter, self._wanted = file, delimiter, wanted
        self._columns: dict[str, Column] = {}
        self._buffer: list[Mapping[str, Cell]] = []
        self._lines: list[int] = []
        self._spooled = 0  # buffers
        self._blank = 0  # rows above the first that has any context
        self._filled: set[str] = set()

    @property
    def found(self) -> bool:
        return bool(self._columns)

    def add(self, cells: Mapping[str, Cell], line: int) -> None:
        """The ValueError says what is wrong with them."""
        context = context_of(cells, bool(self._wanted.names)) if cells else cells
        if not context and not self._columns:
            self._blank += 1
            return
        if len(self._filled) < len(self._wanted.names):
            self._filled.update(name for name, cell in cells.items() if cell not in (None, ""))
        if not context.keys() <= self._columns.keys():
            for name in context:
                column = Column(str(name), self._file, self._delimiter, isinstance(name, Typed))
                self._columns.setdefault(column.name, column)
            if len(self._columns) > MOST_NAMES:
                raise ValueError(f"the contexts have over {MAX_FEATURES} features")
        self._buffer.append(context)
        self._lines.append(line)
        if len(self._buffer) == BUFFER:
            self._flush()

    def finish(self, arms: int) -> None:
        """Settle each column's type. The ValueError says why the contexts are of no use."""
        self._flush()
        if arms > MAX_ARMS:
            raise ValueError(f"with context there are up to {MAX_ARMS} arms, not {arms:,}")
        for name in self._wanted.names:
            if name not in self._filled:
                raise ValueError(
                    f"no usable row has any context under {shown(name)}; {READ_UNASKED}"
                )
        for name in self._wanted.types.keys() - self._columns.keys():
            known = shown(", ".join(self._columns), 120) if self._columns else "no features"
            raise ValueError(f"--type names {shown(name)}, but the context has {known}")
        columns = list(self._columns.values())
        kept, self.reading = reading.settle(columns, self._wanted.types, True, self.warnings.append)
        self.features = [column.feature for column in kept]
        reading.check_size(self.features)
        missing = np.full(sum(feature.size for feature in self.features), np.nan).tobytes()
        self._numbers.writelines(repeat(missing, self._blank))
        self._cells.seek(0)
        for _ in range(self._spooled):
            rows, cells = marshal.loads(self._cells.read(int.from_bytes(self._cells.read(8))))
            values = (column.read(cells.get(column.name, [None] * rows)) for column in kept)
            self._numbers.write(np.column_stack([_as_numbers(each) for each in values]).tobytes())

    def rows(self, start: int, count: int) -> Floats:
        """A row for each context, from which to pick some for `contexts`."""
        width = sum(feature.size for feature in self.features)
        self._numbers.seek(8 * width * start)
        return np.frombuffer(self._numbers.read(8 * width * count)).reshape(count, width)

    def contexts(self, rows: Floats) -> Contexts:
        return list(self._values(rows))

    def _values(self, rows: Floats) -> Iterator[Values]:
        place = 0
        for kind, size in self.features:
            if kind == "category":
                yield [None if code != code else str(code) for code in rows[:, place].tolist()]
            else:
                yield rows[:, place] if kind == "number" else rows[:, place : place + size]
            place += size

    def _flush(self) -> None:
        if not self._buffer:
            return
        cells = {name: [row.get(name) for row in self._buffer] for name in self._columns}
        for name, column in self._columns.items():
            column.add(cells[name], self._lines)
        # The file is this process's own and has no name, so nothing else can have written it.
        packed = marshal.dumps((len(self._buffer), cells))
        self._cells.write(len(packed).to_bytes(8) + packed)
        self._spooled += 1
        self._buffer, self._lines = [], []


def _as_numbers(values: Values) -> Floats:
    """A category goes by its checksum, which needs no list of its values."""
    if isinstance(values, np.ndarray):
        return values
    codes = (np.nan if v is None else zlib.crc32(v.encode(errors="replace")) for v in values)
    return np.fromiter(codes, np.float64, len(values))

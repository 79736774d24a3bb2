"""The user's file, which is read more than once, and the column that holds each field."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from shlex import quote
from typing import TypeVar

from banditd.named_flags import name_and_value, set_once
from banditd.terminal import BAD_INPUT, fail
from simulator.context.columns import MISSING
from simulator.inputs.spreadsheet import Row, Sheet, SheetError, column_key, open_lines, shown

T = TypeVar("T")

NEARLY = 0.8  # how alike a heading and a field must be for the one to look like a slip


class Source:
    def __init__(
        self, path: Path, encoding: str, fields: Sequence[str], flags: Sequence[str]
    ) -> None:
        try:
            "".encode(encoding)
        except (LookupError, UnicodeError):
            fail(f"--encoding {encoding}: no such encoding; try utf-16 or cp1252", BAD_INPUT)
        if path.exists() and not path.is_file():
            fail(f"{path} is not a plain file, and is read more than once; save it", BAD_INPUT)
        self.path, self.encoding = path, encoding
        self.flagged = _flagged(flags, fields)
        # A column that a flag gives to one field is not also read by its own name.
        taken = set(map(column_key, self.flagged.values()))
        self.names = {each: "" if column_key(each) in taken else each for each in fields}
        self.names |= self.flagged
        with self.lines() as lines:
            self.sheet = sheet = self._sheet(lines)
        self.places = {
            field: sheet.position(name)
            for field, name in self.names.items()
            if name and name in sheet
        }

    def lines(self) -> AbstractContextManager[Iterator[str]]:
        undecodable = (
            f'not {self.encoding} text; save it as "CSV UTF-8", or give --encoding: utf-16 for '
            'Excel\'s "Unicode Text", cp1252 for its plain CSV in Western Europe and the Americas'
        )
        return open_lines(self.path, self.encoding, undecodable)

    def rows(self) -> Iterator[Row]:
        with self.lines() as lines:
            yield from self._sheet(lines)

    def check(self, fields: Collection[str]) -> None:
        """Refuse to go on without one of these if the user seems to have meant a column for it."""
        for field in fields:
            if field in self.places or self.flagged.get(field) == "":
                continue
            if field in self.flagged:
                raise self.sheet.missing(self.flagged[field])
            for heading in self.unread():
                if SequenceMatcher(None, column_key(field), column_key(heading)).ratio() >= NEARLY:
                    raise self.sheet.error(
                        self.sheet.header_line,
                        f"the column {shown(heading)} is nearly {field!r}; read it with --column "
                        f"{quote(f'{field}={heading}')}, or leave it with --column "
                        f"{quote(f'{field}=')}",
                    )

    def require(self, field: str, *instead: str) -> None:
        if not self.places.keys() & {field, *instead}:
            raise self.sheet.missing(field, f"name it with --column {field}=COLUMN")

    def unread(self) -> list[str]:
        read = self.places.values()
        return [name for place, name in enumerate(self.sheet.header) if name and place not in read]

    def cell(self, row: Row, field: str) -> str:
        return row.cells[self.places[field]] if field in self.places else ""

    def text(self, row: Row, field: str) -> str:
        """Empty also where an export has a word for nothing, such as NULL."""
        cell = self.cell(row, field)
        return "" if cell.lower() in MISSING else cell

    def read(self, row: Row, field: str, reader: Callable[[str], T]) -> T | None:
        """None if it is empty. A reader's ValueError becomes the SheetError for that cell."""
        if not (text := self.text(row, field)):
            return None
        try:
            return reader(text)
        except ValueError as error:
            raise self.refuse(row, field, str(error)) from None

    def refuse(self, row: Row, field: str, cause: str) -> SheetError:
        return row.refuse(self.places[field], cause)

    def _sheet(self, lines: Iterator[str]) -> Sheet:
        return Sheet(str(self.path), lines, (), [name for name in self.names.values() if name])


@contextmanager
def checking() -> Iterator[None]:
    """Around the first pass, in which a fault is the whole file's."""
    try:
        yield
    except SheetError as error:
        fail(f"{str(error).removesuffix('.')} (nothing was sent)", BAD_INPUT)


def _flagged(flags: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for text in flags:
        complaint = f"--column {text}: give FIELD=COLUMN; the fields are {', '.join(fields)}"
        field, column = name_and_value(text, fields, complaint)
        set_once(columns, field, column.strip(), "--column")
    return columns

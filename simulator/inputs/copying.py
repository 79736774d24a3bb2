"""Writing a sheet back with some cells filled in, and every other character as it was."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping

from simulator.inputs.ids import guarded
from simulator.inputs.spreadsheet import Sheet

Filling = Mapping[int, str]  # text, by the position of its column

_NEEDS_QUOTES = re.compile(r'[",;|\s]')


class Copy:
    """Takes the sheet's lines once more. `fill` its rows in order, and then `finish`."""

    def __init__(
        self, sheet: Sheet, lines: Iterator[str], write: Callable[[str], object], headings: Filling
    ) -> None:
        self._sheet, self._lines, self._write, self._headings = sheet, lines, write, headings
        self._delimiter = sheet.delimiter if sheet.is_delimited else ","
        self._width = max([len(sheet.header), *(place + 1 for place in headings)])
        mark = re.escape(sheet.delimiter)
        padding = "" if sheet.delimiter == " " else " *+"
        self._cells = re.compile(rf'((?:{padding}"(?:[^"]++|"")*+")?[^{mark}]*){mark}')
        self._line, self._taken = 1, list[str]()
        self._reader = csv.reader(
            self._kept(), delimiter=sheet.delimiter, skipinitialspace=bool(padding)
        )

    def fill(self, line: int, filling: Filling) -> None:
        """Copy up to the row that starts on this line, and then that row."""
        while self._line < line and self._pass_over():
            pass
        next(self._reader)
        self._write(self._filled(self._take(), filling))

    def finish(self) -> None:
        while self._pass_over():
            pass

    def _kept(self) -> Iterator[str]:
        for number, line in enumerate(self._lines):
            if not number and line.startswith("\ufeff"):
                self._write("\ufeff")
                line = line[1:]
            self._taken.append(line)
            yield line

    def _take(self) -> str:
        text = "".join(self._taken)
        self._line += len(self._taken)
        self._taken.clear()
        return text

    def _pass_over(self) -> bool:
        """Copy a title, a header or a blank row. False at the end of the file."""
        if (cells := next(self._reader, None)) is None:
            return False
        is_header = self._line >= self._sheet.header_line and any(map(str.strip, cells))
        text = self._take()
        self._write(self._filled(text, self._headings) if is_header else text)
        return True

    def _filled(self, text: str, filling: Filling) -> str:
        body = text.rstrip("\r\n")
        cells = self._cells.findall(body + self._sheet.delimiter)
        if not self._sheet.is_delimited and "," in body and not body.lstrip().startswith('"'):
            cells[0] = _quoted(cells[0])
        cells += [""] * (self._width - len(cells))
        for place, added in filling.items():
            cell = guarded(added)
            is_plain = self._delimiter not in cell and not _NEEDS_QUOTES.search(cell)
            cells[place] = cell if is_plain else _quoted(cell)
        return self._delimiter.join(cells) + text[len(body) :]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'

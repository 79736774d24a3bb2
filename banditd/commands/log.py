"""`banditd log`."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Output, Url, connect
from banditd.terminal import BAD_INPUT, FAILED, fail, notify, writing_to

if TYPE_CHECKING:
    from banditd_client import Client, LogPage

PAGE_ROWS = 20_000
LONGEST_LINE = 2**20


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def log(
    name: Name,
    output: Output = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="By default csv, or jsonl for a file named so."),
    ] = None,
    cursor: Annotated[str, typer.Option(help="Go on from where an earlier export stopped.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many rows.")] = None,
    append: Annotated[bool, typer.Option("--append", help="Add to the --output file.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Export an experiment's decisions, oldest first."""
    if as_json and (form or append):
        fail("--json prints one document; leave out --format and --append", BAD_INPUT)
    if append and not output:
        fail("--append needs --output", BAD_INPUT)
    if output and cursor and not append and output.is_file() and output.stat().st_size:
        fail(f"{output} may hold the rows before --cursor; add --append or name another", BAD_INPUT)
    form = form or (Format.JSONL if output and output.suffix.lower() == ".jsonl" else Format.CSV)
    with connect(url, key) as client:
        pages = _pages(client, name, cursor, limit)
        first = next(pages)  # before the file is opened, so that a refusal leaves it alone
        more = _more_columns(client, name, first)
        if append and output:
            _insist_on_columns(output, form, more)
        with _opened(output, append) as file:
            writer = Writer(file, None if as_json else form, more, cursor)
            try:
                writer.begin(header=not (append and file.seekable() and file.tell()))
                for page in chain([first], pages):
                    writer.add(page)
                writer.end()
            except BrokenPipeError:
                raise
            except BaseException:
                resume = f"; resume with --cursor {writer.cursor}" if writer.cursor else ""
                adding = " --append" if resume and output and not as_json else ""
                notify(f"the export is incomplete after {writer.rows:,} rows{resume}{adding}")
                raise
    notify(f"{writer.rows:,} rows; for later ones, use --cursor {writer.cursor}")
    if writer.has_gap:
        raise typer.Exit(FAILED)


class Writer:
    """Writes whole pages, as one JSON document if there is no format, and keeps the tally."""

    def __init__(self, file: BinaryIO, form: Format | None, more: list[str], cursor: str) -> None:
        self._file, self._form, self._more = file, form, more
        self.cursor, self.rows, self.dropped, self.has_gap = cursor, 0, 0, False

    def begin(self, header: bool) -> None:
        from agent.reports.log_formats import csv_header

        if self._form is None:
            self._write('{"rows": [')
        elif self._form is Format.CSV and header:
            self._write(csv_header(self._more))

    def add(self, page: "LogPage") -> None:
        from agent.reports.log_formats import COLUMNS, Row, as_csv, as_json_lines

        if page.dropped:
            self.has_gap |= self.rows > 0
            place = f"after row {self.rows:,}" if self.rows else "before the first row"
            notify(f"log_size has dropped {page.dropped:,} decisions {place}")
        if self._form:
            rows = (
                Row._make([*map(row.get, COLUMNS), {each: row.get(each) for each in self._more}])
                for row in page.rows
            )
            self._write(as_csv(rows) if self._form is Format.CSV else as_json_lines(rows))
        elif page.rows:
            self._write((", " if self.rows else "") + json.dumps(page.rows)[1:-1])
        self.cursor = page.next_cursor
        self.rows += len(page.rows)
        self.dropped += page.dropped

    def end(self) -> None:
        if self._form is None:
            self._write(f'], "dropped": {self.dropped}, "next_cursor": "{self.cursor}"}}\n')

    def _write(self, text: str) -> None:
        self._file.write(text.encode())
        self._file.flush()


def _more_columns(client: "Client", name: str, page: "LogPage") -> list[str]:
    """Some settings add a column, which the header needs even with no rows."""
    from agent.reports.log_formats import COLUMNS

    if page.rows:
        return [column for column in page.rows[0] if column not in COLUMNS]
    state = client.get_experiment(name)
    has = {
        "total": state["reward_type"] == "amount",
        "position": state.get("positions"),
        "context": state.get("context"),
        "unit": state.get("log_units"),
        "observed_at": state.get("log_units"),
    }
    return [column for column in has if has[column]]


def _insist_on_columns(path: Path, form: Format, more: list[str]) -> None:
    """A change of `log_units` changes the columns, as does another experiment or format."""
    from agent.reports.log_formats import COLUMNS

    if not (path.is_file() and path.stat().st_size):
        return
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            line = file.readline(LONGEST_LINE)
        is_json = line.startswith("{")
        found = list(json.loads(line)) if is_json else next(csv.reader([line]))
    except OSError as error:
        fail(f"cannot read {path}: {error.strerror}")
    except (ValueError, csv.Error):
        is_json, found = False, []
    columns = [*COLUMNS, *more]
    if found[: len(COLUMNS)] != list(COLUMNS) or is_json != (form is Format.JSONL):
        fail(f"--append: {path} does not start like a log in {form}; name a new file", BAD_INPUT)
    if found != columns:
        had, has = (", ".join(each[len(COLUMNS) - 1 :]) for each in (found, columns))
        fail(
            f"--append: the columns of {path} end in {had}, but the log's now end in {has}; "
            "name a new file",
            BAD_INPUT,
        )


def _pages(client: "Client", name: str, cursor: str, limit: int | None) -> Iterator["LogPage"]:
    """Up to where the log ended at the start: a busy experiment's never ends."""
    allowed = limit or sys.maxsize
    page = client.read_log(name, cursor=cursor, limit=min(allowed, PAGE_ROWS))
    yield page
    left = page.remaining
    while (count := min(left, allowed := allowed - len(page.rows), PAGE_ROWS)) > 0:
        page = client.read_log(name, cursor=page.next_cursor, limit=count)
        yield page
        left = min(left - len(page.rows) - page.dropped, page.remaining)


@contextmanager
def _opened(path: Path | None, append: bool) -> Iterator[BinaryIO]:
    with writing_to(path):
        if path is None:
            yield sys.stdout.buffer
        else:
            with path.open("ab") if append else path.open("wb") as file:
                yield file

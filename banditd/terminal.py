"""Writing to the terminal, where users' text must stay text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

FAILED = 1
BAD_INPUT = 2


def printable(text: str) -> str:
    """Spell out control characters, so that they cannot move the cursor or start a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def notify(message: str) -> None:
    print(f"banditd: {printable(message)}", file=sys.stderr)


def fail(message: str, status: int = FAILED) -> NoReturn:
    notify(message)
    raise typer.Exit(status)


@contextmanager
def writing_to(path: Path | None) -> Iterator[None]:
    """A failed write ends the command with one line, unless the reader has merely left."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        fail(f"cannot write {path or 'to stdout'}: {error.strerror}")


def print_json(document: object) -> None:
    print(json.dumps(document), flush=True)


def console() -> "Console":
    from rich.console import Console

    # A pipe has no width, and a row folded to fit a guess is of no use to grep.
    width = None if sys.stdout.isatty() else 10_000
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> "Table":
    """The first `text_columns` are aligned left, and the numbers after them right."""
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, padding=(0, 1))
    for index, heading in enumerate(headings):
        grid.add_column(
            heading, justify="left" if index < text_columns else "right", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def table_by_arm(
    arms: Iterable[Mapping[str, Any]], columns: Mapping[str, Callable[[Mapping[str, Any]], str]]
) -> "Table":
    rows = ([arm["name"], *(cell(arm) for cell in columns.values())] for arm in arms)
    return table(["arm", *columns], rows)

"""Progress on standard error: a bar on a terminal, a line for each tenth in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(decisions: int, *, quiet: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of decisions made so far."""
    if quiet:
        yield lambda _: None
        return

    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(f"{decisions:,} decisions", total=decisions)
            yield lambda made: bar.update(task, completed=made)
        return

    reported = 0

    def log(made: int) -> None:
        nonlocal reported
        if (tenths := made * 10 // decisions) > reported:
            reported = tenths
            print(f"{made:,} of {decisions:,} decisions", file=sys.stderr)

    yield log

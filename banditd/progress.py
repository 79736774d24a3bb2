"""Progress on standard error: a bar on a terminal, a line for each tenth in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(
    total: int, *, of: str = "decisions", quiet: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number done so far."""
    if quiet:
        yield lambda _: None
        return

    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(f"{total:,} {of}", total=total)
            yield lambda made: bar.update(task, completed=made)
        return

    reported = 0

    def log(made: int) -> None:
        nonlocal reported
        if (tenths := made * 10 // total) > reported:
            reported = tenths
            print(f"{made:,} of {total:,} {of}", file=sys.stderr)

    yield log

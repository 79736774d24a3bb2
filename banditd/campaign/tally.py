"""What became of each row: progress, refusals as they come, and the summary."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from banditd.progress import progress
from banditd.terminal import BAD_INPUT, fail, notify
from simulator.inputs.spreadsheet import SheetError


class Tally:
    def __init__(self, rows: int, outcomes: Sequence[str]) -> None:
        self.rows, self.done = rows, 0
        self.counts = dict.fromkeys([*outcomes, "refused"], 0)

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in self.counts.items())
        return f"{self.done:,} row{'' if self.done == 1 else 's'}: {counts}"

    @contextmanager
    def counting(self, if_stopped: str) -> Iterator[Callable[[str | SheetError], None]]:
        """Yield a function to call with each row's outcome or refusal."""

        def count(outcome: str | SheetError) -> None:
            if isinstance(outcome, SheetError):
                notify(str(outcome))
                outcome = "refused"
            self.counts[outcome] = self.counts.get(outcome, 0) + 1
            self.done += 1
            advance(self.done)

        try:
            with progress(max(1, self.rows), of="rows") as advance:
                yield count
        except BaseException as error:
            notify(f"stopped after {self}. {if_stopped}")
            if isinstance(error, SheetError):
                fail(f"{error}; did the file change meanwhile?", BAD_INPUT)
            raise

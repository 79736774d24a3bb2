"""`--table` with context, in `replay` and `simulate`: from flags to the table, and its result."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from banditd.problem_flags import able_policies, warn
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table
from policies.base import Policy
from policies.registry import DEFAULT_POLICY
from simulator.amounts.cap import check_cap
from simulator.context import result
from simulator.context.reading import Wanted
from simulator.context.table import ContextTable, Order, read_labelled, read_rewards

DEFAULT_RUNS = 3
FIXED = "the table holds every reward"
NO_REPORT = "its charts show one belief for each arm, and here that differs by row; use --json"


class TableFlags(NamedTuple):
    file: Path | None
    label: str | None
    context: Sequence[str] | None
    types: Sequence[str] | None
    arms: Sequence[str] | None
    cap: float | None
    horizon: int | None
    shuffle: bool

    def read(self) -> ContextTable:
        """Bad input is a ValueError."""
        if self.label is None and not self.context:
            raise ValueError("--type and --shuffle need --label or --context")
        if self.file is None:
            raise ValueError("--label and --context name columns of --table, so they need it")
        wanted, order = Wanted.parse(self.context, self.types), Order(self.horizon, self.shuffle)
        if self.label is None:
            check_cap(self.cap)
            return read_rewards(self.file, self.arms or (), self.cap, wanted, order, warn)
        if self.arms:
            raise ValueError("give --label or --arm-column, not both: the labels are the arms")
        if self.cap is not None:
            raise ValueError("give --label or --reward-cap, not both: the right label pays 1")
        return read_labelled(self.file, self.label, wanted, order, warn)


def refuse(why: str, flags: Mapping[str, object]) -> None:
    """End the command if any of these was given."""
    for flag, value in flags.items():
        if value is not None:
            fail(f"{flag} does not combine with --label or --context: {why}", BAD_INPUT)


def policies(texts: Sequence[str] | None) -> list[Policy]:
    return able_policies(texts or [DEFAULT_POLICY], result.check_takes_context)


def print_result(
    played: ContextTable, pairs: Mapping[str, result.Pair], runs: int, as_json: bool
) -> None:
    summary = result.summarise(played, pairs)
    if as_json:
        print_json({**summary, "problem": result.problem(played, runs)})
        return
    figures, output = result.tabulate(summary, played.cap), console()
    output.print(*map(printable, result.describe(played, runs)), "", sep="\n")
    output.print(table(figures.headings, figures.rows))
    output.print("", *figures.key, sep="\n")

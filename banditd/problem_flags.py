"""The flags that `replay` and `simulate` share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.terminal import notify

if TYPE_CHECKING:
    from policies.base import Policy
    from simulator.inputs.table import RewardTable

TrueMeans = Annotated[
    str | None, typer.Option(help="The arms' true success rates.", show_default="0.2,0.5,0.65")
]
TableFile = Annotated[
    Path | None,
    typer.Option("--table", metavar="FILE", help="Your own rewards: CSV, a column per arm."),
]
ArmColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="A column of --table that is an arm. Repeatable.", show_default="all"
    ),
]
Label = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Play --table with an arm for each label in this column."),
]
ContextColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="A column of --table that is known before choosing. Repeatable.",
        show_default="with --label, all but ids",
    ),
]
ColumnTypes = Annotated[
    list[str] | None,
    typer.Option(
        "--type",
        metavar="COLUMN=TYPE",
        help="Read a column of context as category or number, or skip it. Repeatable.",
    ),
]
Shuffle = Annotated[
    bool, typer.Option("--shuffle", help="With context, play the rows in a random order.")
]
RewardCap = Annotated[
    float | None,
    typer.Option(help="Rewards are amounts, such as money, and each counts up to this much."),
]
ReportFile = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a page of charts.")
]


def warn(message: str) -> None:
    notify(f"warning: {message}")


def reward_table(
    file: Path | None, columns: Sequence[str] | None, cap: float | None
) -> "RewardTable | None":
    from simulator.amounts.cap import check_cap
    from simulator.inputs.table import read_table

    if file is None and columns:
        raise ValueError("--arm-column names a column of --table, so it needs --table")
    if file is None and cap is not None:
        raise ValueError("--reward-cap is for amounts, so it needs a file of them")
    check_cap(cap)
    return None if file is None else read_table(file, columns or (), warn, cap)


def able_policies(texts: Iterable[str], check: Callable[["Policy"], None]) -> list["Policy"]:
    """Each once, in the order of their numbers. `check` refuses one that cannot do the job."""
    from policies.registry import parse_policy

    # With a horizon, `optimal` is refused by the check and not for the lack of one.
    parsed = {parse_policy(text, horizon=1) for text in texts}
    for policy in parsed:
        check(policy)
    return sorted(parsed, key=lambda policy: policy.number)

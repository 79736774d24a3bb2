"""`banditd evaluate`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import AsJson
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table

if TYPE_CHECKING:
    from policies.base import Policy
    from simulator.evaluation.estimates import Estimate, Interval
    from simulator.evaluation.log import Log
    from simulator.evaluation.rejection import Replay
    from simulator.evaluation.report import Report

QUIET_ROWS = 100_000  # fewer take about a second, and need no progress


def evaluate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A decision log, in CSV or JSON Lines.")
    ],
    arm_column: Annotated[str, typer.Option(help="The arm that was chosen.")] = "arm",
    reward_column: Annotated[
        str, typer.Option(help="0, 1 or an amount; blank if unknown.")
    ] = "reward",
    propensity_column: Annotated[
        str, typer.Option(help="The probability with which that arm was chosen.")
    ] = "propensity",
    split: Annotated[
        list[str] | None,
        typer.Option(
            metavar="even|ARM=NUMBER",
            help="The fixed split that served a log with no propensities. Repeat for each arm.",
        ),
    ] = None,
    costs: Annotated[
        bool, typer.Option("--costs", help="The rewards are costs: the lower value is the success.")
    ] = False,
    reward_cap: Annotated[
        float | None,
        typer.Option(help="The most that an amount counts as.", show_default="the largest reward"),
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(metavar="ARM=NUMBER", help="An arm's part of a split to value. Repeatable."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="Replay a learning policy: NAME or NAME:key=value,... Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same replay.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Estimate from a log what other splits and policies would have earned."""
    from policies.registry import parse_policy
    from simulator.amounts.cap import check_cap
    from simulator.evaluation.log import open_log
    from simulator.evaluation.report import assess, parse_split, parse_weights
    from simulator.evaluation.rows import Columns

    columns = Columns(arm_column, reward_column, None if split else propensity_column, costs)
    try:
        if split and propensity_column != "propensity":
            raise ValueError("give --split or --propensity-column, not both")
        if len(set(columns.names)) < len(columns.names):
            raise ValueError("the arm, the reward and the propensity need a column each")
        check_cap(reward_cap)
        if costs and reward_cap:
            raise ValueError("give --costs or --reward-cap, not both: a cost is -1, 0 or 1")
        shares = parse_split(split or ())
        weights = parse_weights(weight or ())
        policies = list(dict.fromkeys(map(parse_policy, policy or ())))
        with ExitStack() as stack:
            lines = count_lines(file)
            with progress(lines, quiet=lines < QUIET_ROWS) as show:
                log = stack.enter_context(open_log(file, columns, shares, show, reward_cap))
            report = assess(log, weights, replay_each(log, policies, seed))
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    except OSError as error:
        fail(f"cannot evaluate {file}: {error.strerror}")
    if as_json:
        print_json(asdict(report))
    else:
        print_report(report)


def count_lines(file: Path) -> int:
    """0 for a pipe, which can be read only once, a packed file, and one that cannot be read."""
    try:
        if not file.is_file() or file.suffix == ".gz":
            return 0
        with file.open("rb") as stream:
            blocks = iter(lambda: stream.read(1 << 20), b"")
            return sum(block.count(b"\n") or block.count(b"\r") for block in blocks)
    except OSError:
        return 0


def replay_each(log: "Log", policies: Sequence["Policy"], seed: int) -> list["Replay"]:
    from simulator.amounts.cap import check_takes_amounts
    from simulator.evaluation.rejection import replay

    for policy in policies:
        if log.amounts:
            check_takes_amounts(policy)
        policy.check_arms(len(log.arms), fractional=False)
    replays: list[Replay] = []
    rows = log.used * len(policies)
    with progress(rows, quiet=rows < QUIET_ROWS) as show:
        for policy in policies:
            replays.append(
                replay(log, policy, seed, lambda done: show(len(replays) * log.used + done))
            )
    return replays


def print_report(report: "Report") -> None:
    from simulator.amounts.cap import figure

    output = console()
    left_out = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in report.left_out.items())
    output.print(
        f"{report.used:,} of {report.rows:,} rows used"
        + (f" (left out: {left_out})" if left_out else "")
        + f". They earned {figure(report.logged_rate, 5)} a decision."
    )
    if amounts := report.amounts:
        whence = (
            "" if amounts.cap_given else ", the largest in the rows used; --reward-cap sets another"
        )
        output.print(f"Rewards are amounts, and count from 0 up to {figure(amounts.cap)}{whence}.")
    output.print()
    targets = {"even split": report.even, "given weights": report.weighted}
    targets |= {f"only {name}": each for name, each in report.arms.items()}
    interval = f"{report.confidence:.0%} interval"
    headings = ["split", "IPS", interval, "SNIPS", interval, "ESS", "weight"]
    output.print(table(headings, (row(name, each) for name, each in targets.items() if each)))
    if report.replays:
        rows = [[r.policy, *cells(r.rate), f"{r.decisions:,}"] for r in report.replays]
        output.print()
        earned = "mean" if report.amounts else "rate"
        output.print(table(["replayed policy", earned, interval, "decisions"], rows))
    output.print(
        "\nIPS: reward per decision, by inverse propensity. SNIPS: self-normalised, and steadier."
        "\nESS: effective sample size. weight: the mean weight, which should be near 1."
    )
    for warning in report.warnings:
        output.print(f"warning: {printable(warning['message'])}")


def row(name: str, estimate: "Estimate") -> list[str]:
    size, weight = f"{estimate.effective_sample_size:,.0f}", f"{estimate.mean_weight:.2f}"
    return [
        name,
        *cells(estimate.ips if estimate.rows else None),
        *cells(estimate.snips),
        size,
        weight,
    ]


def cells(interval: "Interval | None") -> list[str]:
    from simulator.amounts.cap import figure

    if interval is None:
        return ["unknown", ""]
    return [figure(interval.value, 5), f"{figure(interval.low, 3)}–{figure(interval.high, 3)}"]

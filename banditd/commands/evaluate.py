"""`banditd evaluate`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import AsJson
from banditd.problem_flags import ColumnTypes
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table

if TYPE_CHECKING:
    from policies.base import Policy
    from simulator.context.report import ContextReport
    from simulator.evaluation.estimates import Estimate, Interval
    from simulator.evaluation.log import Log
    from simulator.evaluation.rejection import Replay
    from simulator.evaluation.report import Report

QUIET_ROWS = 100_000  # fewer take about a second, and need no progress
MOST_PASSING_ARMS = 50  # in the table, of arms that came and went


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
    context: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="A column that was known before choosing. Repeatable.",
            show_default="the objects in a column named context",
        ),
    ] = None,
    types: ColumnTypes = None,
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
    from simulator.context.reading import Wanted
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
        wanted = Wanted.parse(context, types)
        columns = columns._replace(context=wanted.names)
        shares = parse_split(split or ())
        weights = parse_weights(weight or ())
        policies = list(dict.fromkeys(map(parse_policy, policy or ())))
        with ExitStack() as stack:
            lines = count_lines(file)
            with progress(lines, quiet=lines < QUIET_ROWS) as show:
                log = stack.enter_context(
                    open_log(file, columns, shares, show, reward_cap, wanted.types)
                )
            report = assess(log, weights, replay_each(log, policies, seed))
            report, by_context = with_context(log, report) if log.contexts else (report, None)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    except OSError as error:
        fail(f"cannot evaluate {file}: {error.strerror}")
    if as_json:
        print_json(asdict(report) | ({"context": asdict(by_context)} if by_context else {}))
    else:
        print_report(report, by_context)


def with_context(log: "Log", report: "Report") -> tuple["Report", "ContextReport"]:
    from simulator.context.report import assess

    with progress(log.used, quiet=log.used < QUIET_ROWS) as show:
        by_context, warnings = assess(log, report.weights, show)
    more = [{"code": code, "message": message} for code, message in warnings]
    return replace(report, warnings=report.warnings + more), by_context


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
    jobs = [(replay, policy) for policy in policies]
    if log.contexts:
        from policies.context.rules import RULES
        from simulator.context.rejection import replay as replay_with_context

        jobs += [(replay_with_context, policy) for policy in policies if policy.name in RULES]
    replays: list[Replay] = []
    rows = log.used * len(jobs)
    with progress(rows, quiet=rows < QUIET_ROWS) as show:
        for job, policy in jobs:
            replays.append(
                job(log, policy, seed, lambda done: show(len(replays) * log.used + done))
            )
    return replays


def print_report(report: "Report", by_context: "ContextReport | None") -> None:
    from simulator.amounts.cap import figure

    output = console()
    left_out = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in report.left_out.items())
    codes = {warning["code"] for warning in report.warnings}
    where = " at position 1" if "first_position_only" in codes else ""
    output.print(
        f"{report.used:,} of {report.rows:,} rows used"
        + (f" (left out: {left_out})" if left_out else "")
        + f". They earned {figure(report.logged_rate, 5)} a decision{where}."
    )
    if amounts := report.amounts:
        whence = (
            "" if amounts.cap_given else ", the largest in the rows used; --reward-cap sets another"
        )
        output.print(f"Rewards are amounts, and count from 0 up to {figure(amounts.cap)}{whence}.")
    output.print()
    interval = f"{report.confidence:.0%} interval"
    print_splits(report, interval, passing="arms_came_and_went" in codes)
    if by_context:
        print_robust(by_context, interval)
    if report.replays:
        rows = [[r.policy, *cells(r.rate), f"{r.decisions:,}"] for r in report.replays]
        output.print()
        earned = "mean" if report.amounts else "rate"
        output.print(table(["replayed policy", earned, interval, "decisions"], rows))
    output.print(
        "\nIPS: reward per decision, by inverse propensity. SNIPS: self-normalised, and steadier."
        "\nESS: effective sample size. weight: the mean weight, which should be near 1."
    )
    if by_context:
        output.print(
            "DR: doubly robust, which is IPS less the luck that a model of the context explains."
            "\nbest arm for each context: the model's pick, from rows other than the one it is for."
        )
    for warning in report.warnings:
        output.print(f"warning: {printable(warning['message'])}")


def print_splits(report: "Report", interval: str, passing: bool) -> None:
    """`passing` says that arms came and went, so that there may be very many, and IPS is wrong."""
    arms = report.arms
    if passing:
        most_logged = sorted(arms, key=lambda name: -arms[name].rows)[:MOST_PASSING_ARMS]
        arms = {name: arms[name] for name in most_logged}
    targets = {"even split": report.even, "given weights": report.weighted}
    targets |= {f"only {name}": each for name, each in arms.items()}
    headings = ["split", "IPS", interval, "SNIPS", interval, "ESS", "weight"]
    rows = (row(name, each, not passing) for name, each in targets.items() if each)
    console().print(table(headings, rows))
    if more := len(report.arms) - len(arms):
        console().print(f"and {more:,} more with no more rows than these; --json has every arm")


def print_robust(report: "ContextReport", interval: str) -> None:
    from simulator.context.reading import Reading

    output = console()
    targets: dict[str, Interval | None] = {"best arm for each context": report.best_for_context.dr}
    targets["even split"] = report.even
    if report.weighted:
        targets["given weights"] = report.weighted
    targets |= {f"only {name}": each for name, each in report.arms.items()}
    output.print(
        "", *map(printable, Reading(report.features, report.skipped).lines()), "", sep="\n"
    )
    rows = ([name, *cells(each)] for name, each in targets.items())
    output.print(table(["with context", "DR", interval], rows))


def row(name: str, estimate: "Estimate", with_ips: bool) -> list[str]:
    size, weight = f"{estimate.effective_sample_size:,.0f}", f"{estimate.mean_weight:.2f}"
    return [
        name,
        *cells(estimate.ips if estimate.rows and with_ips else None),
        *cells(estimate.snips),
        size,
        weight,
    ]


def cells(interval: "Interval | None") -> list[str]:
    from simulator.amounts.cap import figure

    if interval is None:
        return ["unknown", ""]
    value, low, high = (
        float(f"{x:.{n}g}") for x, n in zip(astuple(interval), (5, 3, 3), strict=True)
    )
    digits = 3 if low <= value <= high else 5  # rounding must not put the value outside
    return [
        figure(interval.value, 5),
        f"{figure(interval.low, digits)}–{figure(interval.high, digits)}",
    ]

"""`banditd replay`."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import AsJson, Key, connect
from banditd.number_flags import numbers
from banditd.problem_flags import (
    ArmColumns,
    ColumnTypes,
    ContextColumns,
    Label,
    ReportFile,
    RewardCap,
    Shuffle,
    TableFile,
    TrueMeans,
    reward_table,
)
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, notify, print_json, printable, table

if TYPE_CHECKING:
    from banditd.context_table import TableFlags
    from banditd_client import Client
    from simulator.inputs.problem import ReplayProblem
    from simulator.inputs.table import RewardTable
    from simulator.replay.metrics import Figures
    from simulator.replay.reference import Comparison
    from simulator.replay.runs import Run

MEANS_LISTED = 10
CAUTION = "A replay checks reproduction. A few seeds of one problem do not rank policies."
TABLE_REGRET = (
    "A table has no true means, so each column's average stands in for one. "
    "Regret is measured against the best single column in hindsight."
)


def replay(
    command: typer.Context,
    means: TrueMeans = None,
    table_file: TableFile = None,
    arm_column: ArmColumns = None,
    reward_cap: RewardCap = None,
    label: Label = None,
    context: ContextColumns = None,
    types: ColumnTypes = None,
    shuffle: Shuffle = False,
    horizon: Annotated[
        int | None, typer.Option(help="Rounds in each run.", show_default="200, or the whole table")
    ] = None,
    seeds: Annotated[
        int,
        typer.Option(
            help="Runs of each policy, seeded from 0.", show_default="20, or 3 with context"
        ),
    ] = 20,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="A policy to play. Repeatable.", show_default="the reference five"),
    ] = None,
    report: ReportFile = None,
    stepwise: Annotated[
        bool, typer.Option("--stepwise", help="One request at a time, not in batches.")
    ] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Leave the experiments behind.")] = False,
    url: Annotated[
        str | None,
        typer.Option(
            envvar="BANDITD_URL", help="The agent's address.", show_default="a temporary agent"
        ),
    ] = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Play reward tables against an agent, and check the reference figures."""
    from banditd.report_file import save_report
    from simulator.amounts.cap import in_money
    from simulator.replay import metrics, reference
    from simulator.replay.runs import contestants, plan_runs
    from simulator.report.from_runs import replay_story
    from simulator.report.page import check_report_path

    if keep and url is None:
        fail("--keep needs --url: a temporary agent ends with the replay", BAD_INPUT)
    play = partial(play_on_agent, url=url, key=key, stepwise=stepwise, keep=keep)
    if label is not None or context or types or shuffle:
        from banditd.context_table import FIXED, NO_REPORT, TableFlags, refuse

        refuse(FIXED, {"--means": means})
        refuse(NO_REPORT, {"--report": report})
        flags = TableFlags(
            table_file, label, context, types, arm_column, reward_cap, horizon, shuffle
        )
        source = command.get_parameter_source("seeds")
        given = None if source and source.name == "DEFAULT" else seeds
        replay_with_context(flags, policy, given, play, as_json)
        return
    try:
        rewards = reward_table(table_file, arm_column, reward_cap)
        problem = choose_problem(means, rewards, horizon, seeds)
        policies = contestants(
            policy or reference.POLICIES, problem.horizon, amounts=bool(problem.cap)
        )
        if report:
            check_report_path(report, table_file)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    runs = plan_runs(problem, policies)
    play(runs)

    figures = metrics.figures(problem, runs)
    comparison = reference.compare(problem, policies, figures)
    description = describe(problem, table_file)
    notes = [TABLE_REGRET, CAUTION] if table_file else [CAUTION]
    if problem.cap:
        notes.insert(0, in_money(problem.cap))
    if as_json:
        verdict = asdict(comparison) if comparison else None
        played = {key: getattr(problem, key) for key in ("means", "horizon", "seeds", "arms")}
        played["reward_cap"] = problem.cap
        print_json({**figures, "problem": played, "reference": verdict})
    else:
        print_report(description, notes, figures, comparison)
    if report:
        save_report(report, replay_story(problem, runs, description, " ".join(notes)))
    if comparison and comparison.first_difference:
        fail(f"differs from the reference: {comparison.first_difference}")


def replay_with_context(
    flags: "TableFlags",
    policies: Sequence[str] | None,
    seeds: int | None,
    play: Callable[[Sequence["Run"]], None],
    as_json: bool,
) -> None:
    from banditd import context_table
    from simulator.context.runs import pairs, plan_runs
    from simulator.replay.runs import contestants

    seeds = context_table.DEFAULT_RUNS if seeds is None else seeds
    try:
        players = contestants(each.name for each in context_table.policies(policies))
        played = flags.read()
        runs = plan_runs(played, players, seeds)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    play(runs)
    context_table.print_result(played, pairs(runs), seeds, as_json)


def choose_problem(
    means: str | None, rewards: "RewardTable | None", horizon: int | None, seeds: int
) -> "ReplayProblem":
    from simulator.inputs.problem import ReplayProblem
    from simulator.inputs.table import TableProblem
    from simulator.replay.reference import PROBLEM

    if rewards is None:
        rates = PROBLEM.means if means is None else tuple(numbers("--means", means, "0.2,0.5"))
        return ReplayProblem(rates, PROBLEM.horizon if horizon is None else horizon, seeds)
    if means is not None:
        raise ValueError("give --table or --means, not both: a table already holds every reward")
    return TableProblem.of(rewards, horizon, seeds)


def describe(problem: "ReplayProblem", table_file: Path | None) -> str:
    means = [f"{mean:g}" for mean in problem.means]
    if len(means) > MEANS_LISTED:
        arms = f"{len(means):,} arms, means {min(problem.means):g} to {max(problem.means):g}"
    elif table_file:
        named = (f"{arm} = {mean}" for arm, mean in zip(problem.arms, means, strict=True))
        arms = f"Column means: {', '.join(named)}"
    else:
        arms = f"Means {', '.join(means)}"
    return f"{arms}; horizon {problem.horizon:,}; seeds {problem.seeds:,}; warm start"


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends the process on the spot, with no clean-up."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def play_on_agent(
    runs: Sequence["Run"], *, url: str | None, key: str | None, stepwise: bool, keep: bool
) -> None:
    with ExitStack() as stack:
        stack.enter_context(unwinding_on_sigterm())
        if url is None:
            from banditd.temporary import temporary_agent

            client = stack.enter_context(connect(stack.enter_context(temporary_agent()), None))
        else:
            client = stack.enter_context(connect(url, key))
        play_and_clean_up(client, runs, stepwise=stepwise, keep=keep, temporary=url is None)


def play_and_clean_up(
    client: "Client", runs: Sequence["Run"], *, stepwise: bool, keep: bool, temporary: bool
) -> None:
    from banditd_client import BanditdError
    from simulator.replay.play import Replay, ReplayFailed

    game = Replay(client, runs, stepwise=stepwise, notify=notify)
    # Only an agent that has answered once is worth waiting for: a wrong --url fails here, at once.
    list(client.list_experiments(game.prefix))
    try:
        with progress(sum(len(run.table) for run in runs)) as on_progress:
            game.play(on_progress)
    except ReplayFailed as error:
        fail(str(error))
    finally:
        if keep:
            notify(f"kept the experiments; see banditd list --prefix {game.prefix}")
        elif not temporary:
            try:
                game.remove_experiments()
            except (BanditdError, ReplayFailed) as error:
                notify(f"could not remove the experiments named {game.prefix}*: {error}")


def print_report(
    description: str, notes: Sequence[str], figures: "Figures", comparison: "Comparison | None"
) -> None:
    from simulator.report.from_runs import replay_table

    output = console()
    output.print(f"{printable(description)}\n")
    result = replay_table(figures["summary"])
    output.print(table(result.headings, result.rows))
    output.print("", *notes, sep="\n")
    if comparison is None:
        output.print("The reference has no figures for these runs, so none were compared.")
    elif comparison.first_difference is None:
        counts = (f"{kind.replace('_', ' ')} {n}" for kind, n in comparison.compared.items())
        output.print(f"Matches the reference: {', '.join(counts)}.")

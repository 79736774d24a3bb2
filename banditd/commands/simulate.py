"""`banditd simulate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import AsJson
from banditd.problem_flags import (
    ColumnTypes,
    ContextColumns,
    Label,
    ReportFile,
    RewardCap,
    Shuffle,
    TableFile,
    TrueMeans,
)
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table

if TYPE_CHECKING:
    from banditd.context_table import TableFlags
    from policies.base import Policy
    from simulator.context.simulate import Timing
    from simulator.inputs.means import Means
    from simulator.replay.metrics import Figures
    from simulator.simulation.scenario import Scenario
    from simulator.simulation.simulate import Result

DEFAULT_RUNS = 2_000
QUIET_WORK = 50_000_000  # a job of a second or two needs no progress
QUIET_FITS = 2_000


def simulate(
    means: TrueMeans = None,
    prior: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ALPHA,BETA",
            help="Draw each run's means from this Beta. Once with --arms, or once for each arm.",
        ),
    ] = None,
    arms: Annotated[int | None, typer.Option(help="How many arms share one --prior.")] = None,
    tell_prior: Annotated[
        bool, typer.Option("--tell-prior", help="Give the policies --prior as the arms' priors.")
    ] = False,
    problems: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Past tests: CSV of test_id, arm, impressions, clicks."),
    ] = None,
    table_file: TableFile = None,
    arm_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column of --table that is an arm; repeatable. Of --amounts, the arms' names.",
            show_default="all",
        ),
    ] = None,
    amounts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Real amounts: CSV of order values, or of each visitor's arm and amount.",
        ),
    ] = None,
    reward_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of --amounts that holds them.")
    ] = None,
    price_factors: Annotated[
        str | None, typer.Option(help="Multiply each arm's --amounts, as in 1,1.2.")
    ] = None,
    reward_cap: RewardCap = None,
    label: Label = None,
    context: ContextColumns = None,
    types: ColumnTypes = None,
    shuffle: Shuffle = False,
    positions: Annotated[
        int | None, typer.Option(help="Rank lists of N arms. The timing flags then count lists.")
    ] = None,
    exposure: Annotated[
        str | None,
        typer.Option(
            help="How much each position of a list is seen, as in 1,0.7,0.5.",
            show_default="falling to a third",
        ),
    ] = None,
    horizon: Annotated[
        int | None,
        typer.Option(
            help="Decisions in each run.", show_default="200, the whole table, or 10,000 lists"
        ),
    ] = None,
    batch: Annotated[int, typer.Option(help="Deliver rewards every N decisions.")] = 1,
    delay: Annotated[int, typer.Option(help="Hold each reward for N more decisions.")] = 0,
    change: Annotated[
        list[str] | None,
        typer.Option(metavar="N:MEANS", help="New means after N decisions. Repeatable."),
    ] = None,
    late_arm: Annotated[
        int | None, typer.Option(help="Add the last arm only after N decisions.")
    ] = None,
    half_life: Annotated[
        int | None, typer.Option(help="Halve the weight of evidence every N decisions.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            help="NAME or NAME:key=value,... Repeatable.", show_default="the reference five, auto"
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(
            "--runs",
            "--seeds",
            help="Runs of each policy.",
            show_default="2,000, or 1,000 approximate if long; 3 with context; 10 of lists",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same figures.")] = 0,
    warm_start: Annotated[
        bool | None,
        typer.Option(help="Issue every arm once first.", show_default="as each policy needs"),
    ] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Compare policies over many simulated runs of your own problem."""
    from banditd import scenario_flags as flags
    from banditd.amount_flags import AmountFlags, warn_if_short
    from banditd.report_file import save_report
    from simulator.report.page import check_report_path
    from simulator.simulation import narration, strides
    from simulator.simulation.scenario import Scenario
    from simulator.simulation.simulate import check
    from simulator.simulation.summary import summarise

    if positions is not None or exposure is not None:
        from banditd import ranking_simulation as ranking

        ranking.refuse(
            {"--table": table_file, "--arm-column": arm_column, "--shuffle": shuffle or None}
            | {"--label": label, "--context": context, "--type": types}
            | {"--amounts": amounts, "--reward-column": reward_column}
            | {"--price-factors": price_factors, "--reward-cap": reward_cap}
            | {"--tell-prior": tell_prior or None, "--warm-start": warm_start or None}
            | {"--change": change, "--late-arm": late_arm, "--report": report}
        )
        if means is None and problems is None and not prior:
            prior, arms = [ranking.DEFAULT_PRIOR], ranking.DEFAULT_ARMS if arms is None else arms
        horizon = ranking.DEFAULT_HORIZON if horizon is None else horizon
        try:
            seen = ranking.true_exposure(positions, exposure)
            clicks = AmountFlags(None, None, None, None)
            source, _, _ = flags.source(means, prior, arms, False, problems, None, None, clicks)
            scenario = Scenario(source, horizon, batch, delay, half_life=half_life)
            policies = ranking.policies(policy)
            runs = whole_passes(ranking.DEFAULT_RUNS, source) if runs is None else runs
        except ValueError as error:
            fail(str(error), BAD_INPUT)
        ranking.compare(scenario, seen, policies, runs, seed, as_json)
        return
    if label is not None or context or types or shuffle:
        from banditd.context_table import FIXED, NO_REPORT, TableFlags, refuse
        from simulator.context.simulate import Timing

        refuse(FIXED, {"--means": means, "--problems": problems, "--change": change or None})
        refuse(
            FIXED, {"--prior": prior or None, "--arms": arms, "--tell-prior": tell_prior or None}
        )
        refuse(FIXED, {"--amounts": amounts, "--reward-column": reward_column})
        refuse(FIXED, {"--price-factors": price_factors})
        refuse("every arm is on offer from the first row", {"--late-arm": late_arm})
        refuse("the model needs none", {"--warm-start": warm_start or None})
        refuse(NO_REPORT, {"--report": report})
        read = TableFlags(
            table_file, label, context, types, arm_column, reward_cap, horizon, shuffle
        )
        simulate_with_context(read, Timing(batch, delay, half_life), policy, runs, seed, as_json)
        return
    try:
        money = AmountFlags(amounts, reward_column, price_factors, reward_cap)
        source, arm_names, sales = flags.source(
            means, prior, arms, tell_prior, problems, table_file, arm_column, money
        )
        changes = [flags.change(text) for text in change or ()]
        scenario = Scenario(
            source,
            flags.horizon(source, horizon),
            batch,
            delay,
            changes,
            late_arm,
            half_life,
            sales,
        )
        policies = flags.policies(policy, scenario.horizon)
        quick = runs is None and not report and strides.suits(scenario, policies, DEFAULT_RUNS)
        if runs is None:
            runs = whole_passes(strides.RUNS if quick else DEFAULT_RUNS, source)
        for each in policies:
            check(scenario, each, runs, seed)
        if report:
            check_report_path(report, problems, table_file, amounts)
    except ValueError as error:
        fail(str(error), BAD_INPUT)

    warn_if_short(scenario)
    results = play(scenario, policies, runs, seed, warm_start, report is not None, quick)
    summary = summarise({each.label: result for each, result in results.items()})
    description = narration.describe(scenario, runs, seed, arm_names)
    cap = sales.cap if sales else None
    if as_json:
        problem = {"description": description, "horizon": scenario.horizon, "runs": runs}
        problem |= {"seed": seed, "arms": arm_names or None, "reward_cap": cap}
        note = {"approximation": strides.APPROXIMATION} if quick else {}
        print_json({"summary": summary, "problem": problem, **note})
    else:
        print_summary(description, summary, cap)
        if quick:
            console().print(strides.NOTE)
    if report:
        save_report(report, narration.tell(scenario, results, description, arm_names))


def whole_passes(runs: int, source: "Means") -> int:
    """Rounded up to whole passes through past tests, so that each has the same weight."""
    from simulator.inputs.means import PastTests

    tests = len(source.tests) if isinstance(source, PastTests) else 1
    return -(-runs // tests) * tests


def simulate_with_context(
    flags: "TableFlags",
    timing: "Timing",
    names: Sequence[str] | None,
    runs: int | None,
    seed: int,
    as_json: bool,
) -> None:
    from banditd import context_table
    from simulator.context import simulate as engine
    from simulator.context.result import Pair

    runs = context_table.DEFAULT_RUNS if runs is None else runs
    try:
        policies = context_table.policies(names)
        played = flags.read()
        scenario = engine.without_context(played, timing)
        for policy in policies:
            engine.check(scenario, policy, runs, seed)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    pairs: dict[str, Pair] = {}
    decisions = runs * scenario.horizon
    with progress(decisions * len(policies), quiet=decisions < QUIET_FITS * timing.batch) as show:
        for policy in policies:
            pairs[policy.name] = engine.simulate(
                played,
                scenario,
                policy,
                runs,
                seed,
                lambda made: show(len(pairs) * decisions + made),
            )
    context_table.print_result(played, pairs, runs, as_json)


def play(
    scenario: "Scenario",
    policies: Sequence["Policy"],
    runs: int,
    seed: int,
    warm_start: bool | None,
    history: bool,
    quick: bool,
) -> dict["Policy", "Result"]:
    from simulator.simulation import simulate as engine
    from simulator.simulation import strides

    simulate = strides.simulate if quick else partial(engine.simulate, history=history)
    results: dict[Policy, Result] = {}
    decisions = runs * scenario.horizon
    brief = sum(engine.work(scenario, policy, runs) for policy in policies) < QUIET_WORK
    with progress(decisions * len(policies), quiet=brief) as show:
        for policy in policies:
            results[policy] = simulate(
                scenario,
                policy,
                runs,
                seed=seed,
                warm_start=warm_start,
                on_progress=lambda made: show(len(results) * decisions + made),
            )
    return results


def print_summary(description: str, summary: "Figures", cap: float | None) -> None:
    from simulator.simulation.summary import tabulate

    result = tabulate(summary, cap)
    output = console()
    output.print(printable(description), end="\n\n")
    output.print(table(result.headings, result.rows, text_columns=2))
    output.print("", *result.key, sep="\n")

"""`banditd replay`."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import AsJson, Key, connect
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, notify, print_json, table

if TYPE_CHECKING:
    from banditd_client import Client
    from simulator.metrics import Figures
    from simulator.problem import Problem
    from simulator.reference import Comparison
    from simulator.runs import Run


def replay(
    means: Annotated[str, typer.Option(help="The arms' true success rates.")] = "0.2,0.5,0.65",
    horizon: Annotated[int, typer.Option(help="Rounds in each run.")] = 200,
    seeds: Annotated[int, typer.Option(help="How many tables, seeded from 0.")] = 20,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="A policy to play. Repeatable.", show_default="the reference five"),
    ] = None,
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
    from simulator import metrics, reference
    from simulator.problem import Problem
    from simulator.runs import contestants, plan_runs

    if keep and url is None:
        fail("--keep needs --url: a temporary agent ends with the replay", BAD_INPUT)
    try:
        problem = Problem(parse_means(means), horizon, seeds)
        policies = contestants(policy or reference.POLICIES, problem.horizon)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    runs = plan_runs(problem, policies)

    with ExitStack() as stack:
        stack.enter_context(unwinding_on_sigterm())
        if url is None:
            from banditd.temporary import temporary_agent

            client = stack.enter_context(connect(stack.enter_context(temporary_agent()), None))
        else:
            client = stack.enter_context(connect(url, key))
        play(client, runs, stepwise=stepwise, keep=keep, temporary=url is None)

    figures = metrics.figures(problem, runs)
    comparison = reference.compare(problem, policies, figures)
    if as_json:
        verdict = asdict(comparison) if comparison else None
        print_json({**figures, "problem": asdict(problem), "reference": verdict})
    else:
        print_report(problem, figures, comparison)
    if comparison and comparison.first_difference:
        fail(f"differs from the reference: {comparison.first_difference}")


def parse_means(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise ValueError(f"--means takes numbers and commas, as in 0.2,0.5, not {text!r}") from None


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends the process on the spot, with no clean-up."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def play(
    client: "Client", runs: Sequence["Run"], *, stepwise: bool, keep: bool, temporary: bool
) -> None:
    from banditd_client import BanditdError
    from simulator.replay import Replay, ReplayFailed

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


def print_report(problem: "Problem", figures: "Figures", comparison: "Comparison | None") -> None:
    output = console()
    means = ", ".join(f"{mean:g}" for mean in problem.means)
    output.print(
        f"Means {means}; horizon {problem.horizon:,}; seeds {problem.seeds:,}; warm start\n"
    )
    columns = {
        "mean reward": "mean_cumulative_reward",
        "mean pseudo-regret": "mean_pseudo_regret",
        "mean realized gap": "mean_realized_gap_to_best_expected_total",
    }
    rows = (
        [label, *(f"{summary[figure]:.4f}" for figure in columns.values())]
        for label, summary in figures["summary"].items()
    )
    output.print(table(["policy", *columns], rows))
    output.print("\nA replay checks reproduction. A few seeds of one problem do not rank policies.")
    if comparison is None:
        output.print("The reference has no figures for these runs, so none were compared.")
    elif comparison.first_difference is None:
        counts = (f"{kind.replace('_', ' ')} {n}" for kind, n in comparison.compared.items())
        output.print(f"Matches the reference: {', '.join(counts)}.")

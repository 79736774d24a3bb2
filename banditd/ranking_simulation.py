"""`simulate --positions`: from flags to a ranking problem, and its result."""

from collections.abc import Mapping, Sequence

from banditd.number_flags import numbers
from banditd.problem_flags import able_policies
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table
from policies.base import Policy
from policies.ranking.lists import POLICIES, check_ranks
from simulator.ranking import simulate as engine
from simulator.ranking.audience import falling
from simulator.ranking.players import BLIND
from simulator.ranking.summary import summarise, tabulate
from simulator.replay.metrics import rounded
from simulator.simulation import narration
from simulator.simulation.scenario import Scenario

DEFAULT_RUNS = 10
DEFAULT_HORIZON = 10_000
DEFAULT_PRIOR, DEFAULT_ARMS = "2,18", 30
QUIET_RUNS, QUIET_LISTS = 10, 100_000
REFUSED = {
    "a table's rewards have no positions": "--table",
    "a ranking takes no context": "--label --context --type",
    "it is about a table": "--arm-column --shuffle",
    "a ranking's rewards are clicks": "--amounts --reward-column --price-factors --reward-cap",
    "a ranking takes no priors and no warm start": "--tell-prior --warm-start",
    "lists are simulated on fixed arms": "--change --late-arm",
    "its charts show single choices; use --json": "--report",
}


def refuse(values: Mapping[str, object]) -> None:
    """End the command if a flag that rankings refuse has a value."""
    for why, flags in REFUSED.items():
        for flag in flags.split():
            if values[flag] not in (None, []):
                fail(f"{flag} does not combine with --positions or --exposure: {why}", BAD_INPUT)


def true_exposure(positions: int | None, text: str | None) -> list[float]:
    """From one flag or both. Bad input is a ValueError."""
    if text is None:
        assert positions is not None
        engine.check_positions(positions)
        return falling(positions)
    exposure = numbers("--exposure", text, "1,0.7,0.5")
    if positions not in (None, len(exposure)):
        raise ValueError(f"--positions is {positions:,}, but --exposure lists {len(exposure):,}")
    return exposure


def policies(texts: Sequence[str] | None) -> list[Policy]:
    return able_policies(texts or POLICIES, check_ranks)


def compare(
    scenario: Scenario,
    exposure: Sequence[float],
    chosen: Sequence[Policy],
    runs: int,
    seed: int,
    as_json: bool,
) -> None:
    """Play the baseline and the policies, and print their figures."""
    try:
        engine.check(scenario, exposure, runs, seed)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    players = {BLIND: None} | {policy.label: policy for policy in chosen}
    results: dict[str, engine.Result] = {}
    lists, positions = runs * scenario.horizon, len(exposure)
    brief = runs * len(players) <= QUIET_RUNS and lists * len(players) <= QUIET_LISTS
    with progress(lists * positions * len(players), quiet=brief) as show:
        for label, policy in players.items():
            results[label] = engine.simulate(
                scenario,
                exposure,
                policy,
                runs,
                seed,
                lambda made: show((len(results) * lists + made) * positions),
            )
    summary = summarise(results, exposure)
    seen = ", ".join(f"{value:.2g}" for value in exposure)
    description = f"Lists of {positions}, with exposure {seen}. "
    description += narration.describe(scenario, runs, seed)
    if as_json:
        problem = {"description": description, "horizon": scenario.horizon, "runs": runs}
        problem |= {"seed": seed, "exposure": [rounded(value) for value in exposure]}
        print_json({"summary": summary, "problem": problem})
        return
    figures, output = tabulate(summary), console()
    output.print(printable(description), end="\n\n")
    output.print(table(figures.headings, figures.rows))
    output.print("", *figures.key, sep="\n")

"""A simulation in words, and as the story that a report tells."""

from collections.abc import Mapping, Sequence

import numpy as np

from policies.arrays import Floats
from policies.base import Policy
from simulator.amounts.cap import figure
from simulator.amounts.sales import Sales
from simulator.inputs.means import FixedMeans, Means, PriorMeans, TableMeans
from simulator.report.story import PolicyStory, Story
from simulator.simulation.scenario import Scenario
from simulator.simulation.simulate import CURVE_RUNS, Result
from simulator.simulation.summary import summarise, tabulate

LISTED_MEANS = 10


def describe(scenario: Scenario, runs: int, seed: int, arm_names: Sequence[str] = ()) -> str:
    parts, rates = [_source(scenario.means)], "means"
    if scenario.sales:
        parts, rates = _of_amounts(scenario.means, scenario.sales, arm_names), "conversions"
    parts.append(f"horizon {scenario.horizon:,}")
    if scenario.batch > 1:
        parts.append(f"rewards in batches of {scenario.batch:,}")
    if scenario.delay:
        parts.append(f"rewards delayed by {scenario.delay:,}")
    parts += [f"{rates} {_listed(each.means)} after {each.after:,}" for each in scenario.changes]
    if scenario.late_arm is not None:
        parts.append(f"the last arm added after {scenario.late_arm:,}")
    if scenario.half_life is not None:
        parts.append(f"half-life {scenario.half_life:,}")
    return "; ".join([*parts, f"runs {runs:,}", f"seed {seed}"])


def tell(
    scenario: Scenario,
    results: Mapping[Policy, Result],
    description: str,
    arm_names: Sequence[str] = (),
) -> Story:
    """The results must have kept their history."""
    first = next(iter(results.values()))
    assert first.history is not None
    means = first.history.first_means
    notes = [
        "Every policy meets the same problems. The single run is the first, not a typical one."
    ]
    if not isinstance(scenario.means, FixedMeans):
        notes.append("Means differ from run to run, so arm shares are by position, not by merit.")
    if len(scenario.means.arm_counts) > 1:
        notes.append("Tests differ in size, so the single run may lack some arms.")
    if isinstance(scenario.means, TableMeans):
        notes.append(
            "A table has no true means: regret is against the column with the best average, "
            "and runs differ only in the policy's own draws."
        )
    if scenario.half_life is not None:
        notes.append("The single run's successes and trials fade, as they do for the policy.")
    if len(first.regret) > CURVE_RUNS:
        notes.append(f"The regret curves are of the first {CURVE_RUNS:,} runs.")
    source, cap = scenario.means, scenario.sales.cap if scenario.sales else None
    summary = summarise({policy.label: result for policy, result in results.items()})
    return Story(
        title="banditd simulate",
        description=description,
        arms=tuple(arm_names or (f"arm {number}" for number in range(means.shape[1]))),
        rounds=np.array(scenario.checkpoints),
        policies=tuple(
            _policy_story(scenario, policy, result) for policy, result in results.items()
        ),
        table=tabulate(summary, cap),
        means=means,
        from_table=isinstance(source, TableMeans),
        note=" ".join(notes),
        priors=tuple(source.priors) if isinstance(source, PriorMeans) and source.told else None,
        late_arm=scenario.late_arm,
        cap=cap,
    )


def _policy_story(scenario: Scenario, policy: Policy, result: Result) -> PolicyStory:
    history = result.history
    assert history is not None
    pulls = np.diff(history.pulls, axis=0, prepend=0)
    issued, successes, failures, *amounts = history.first_run.swapaxes(0, 1)
    earned = amounts[0] * scenario.sales.cap if scenario.sales else successes
    # The history holds what the policy believes, which may lag what was paid, or have faded.
    exact = scenario.due(0) == 1 and scenario.half_life is None
    return PolicyStory(
        policy=policy,
        regret_by_run=history.regret,
        final_regret=result.regret,
        shares=pulls / pulls.sum(axis=1, keepdims=True),
        played=np.diff(issued, axis=0, prepend=0),
        paid=np.diff(earned.sum(axis=1), prepend=0) if exact else None,
        successes=successes,
        failures=failures,
        awaited=history.first_awaited if history.first_awaited.any() else None,
        amounts=(amounts[0], amounts[1]) if amounts else None,
    )


def _of_amounts(means: Means, sales: Sales, arm_names: Sequence[str]) -> list[str]:
    cap = f"amounts count up to {figure(sales.cap)}"
    if not isinstance(means, FixedMeans):
        return [f"{_source(means)}, as conversions", f"sales average {_money(sales.in_money)}", cap]
    worth = _money(sales.worth(np.array(means.means)[:, None])[:, 0])
    if isinstance(means, TableMeans):
        return [f"A table whose columns average {worth}", cap]
    named = f" of {', '.join(arm_names)}:" if 0 < len(arm_names) <= LISTED_MEANS else ""
    return [
        f"Conversions{named} {_listed([float(f'{rate:.4g}') for rate in means.means])}",
        f"sales average {_money(sales.in_money)}",
        f"a decision is worth {worth}",
        cap,
    ]


def _money(amounts: Floats) -> str:
    if len(amounts) > LISTED_MEANS:
        return f"{figure(amounts.min(), 4)} to {figure(amounts.max(), 4)}"
    return ", ".join(figure(amount, 4) for amount in amounts)


def _source(means: Means) -> str:
    if isinstance(means, TableMeans):
        return f"A table whose columns average {_listed(means.means)}"
    if isinstance(means, FixedMeans):
        return f"Means {_listed(means.means)}"
    if isinstance(means, PriorMeans):
        priors = [f"Beta({alpha:g},{beta:g})" for alpha, beta in means.priors]
        named = priors[0] if len(set(priors)) == 1 else ", ".join(priors)
        told = ", which the policies are told" if means.told else ""
        arms = "1 arm with its mean" if len(priors) == 1 else f"{len(priors):,} arms with means"
        return f"{arms} drawn from {named}{told}"
    return f"Past tests: {len(means.tests):,}"


def _listed(means: Sequence[float]) -> str:
    more = f" and {len(means) - LISTED_MEANS:,} more" if len(means) > LISTED_MEANS else ""
    return ", ".join(f"{mean:g}" for mean in means[:LISTED_MEANS]) + more

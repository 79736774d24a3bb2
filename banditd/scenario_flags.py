"""From the flags of `banditd simulate` to a scenario's parts. Bad input is a ValueError."""

from collections.abc import Sequence
from pathlib import Path

from banditd.amount_flags import AmountFlags, Source, amount_source
from banditd.number_flags import numbers
from banditd.problem_flags import reward_table, warn
from policies.arrays import MAX_ARMS
from policies.base import Policy
from policies.registry import DEFAULT_POLICY, parse_policy
from simulator.amounts.cap import check_cap
from simulator.amounts.sales import TableSales
from simulator.inputs.means import FixedMeans, Means, PriorMeans, TableMeans
from simulator.inputs.past_tests import read_past_tests
from simulator.replay import reference
from simulator.simulation.scenario import Change

MAX_POLICIES = 50


def source(
    means: str | None,
    priors: Sequence[str] | None,
    arms: int | None,
    tell_prior: bool,
    problems: Path | None,
    table: Path | None,
    arm_columns: Sequence[str] | None,
    amounts: AmountFlags,
) -> Source:
    """Where the means come from, the arms' names if they have any, and what a success pays."""
    flags = {"--means": means, "--prior": priors or None, "--problems": problems, "--table": table}
    given = [flag for flag, value in flags.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} each set the means; give only one")
    if not priors and (arms is not None or tell_prior):
        raise ValueError("--arms and --tell-prior need --prior, as in --prior 1,1 --arms 10")
    rates: Means | None = None
    if priors:
        rates = PriorMeans(_priors(priors, arms), tell_prior)
    elif problems is not None:
        rates = read_past_tests(problems, warn)
    elif means is not None:
        rates = FixedMeans(numbers("--means", means, "0.2,0.5"))

    if amounts.file is not None:
        if table is not None:
            raise ValueError("give --table or --amounts, not both: a table holds every reward")
        if arm_columns and len(arm_columns) > 1:
            raise ValueError("with --amounts, give --arm-column once: the column of arms' names")
        check_cap(amounts.cap)
        return amount_source(amounts, arm_columns[0] if arm_columns else None, rates)
    if amounts.reward_column is not None or amounts.price_factors is not None:
        raise ValueError("--reward-column and --price-factors need --amounts")
    if rewards := reward_table(table, arm_columns, amounts.cap):
        sales = TableSales(rewards.rows, rewards.cap) if rewards.cap else None
        return Source(TableMeans(rewards.rows), rewards.arms, sales)
    return Source(rates or FixedMeans(reference.PROBLEM.means))


def horizon(means: Means, given: int | None) -> int:
    if given is not None:
        return given
    return len(means.rewards) if isinstance(means, TableMeans) else reference.PROBLEM.horizon


def change(text: str) -> Change:
    after, _, means = text.partition(":")
    try:
        return Change(int(after), [float(mean) for mean in means.split(",")])
    except ValueError:
        raise ValueError(f"--change takes N:MEANS, as in 100:0.5,0.2, not {text!r}") from None


def policies(texts: Sequence[str] | None, horizon: int) -> list[Policy]:
    """Each once, in the order of their numbers."""
    texts = texts or [*reference.POLICIES, DEFAULT_POLICY]
    if len(texts) > MAX_POLICIES:
        raise ValueError(f"give up to {MAX_POLICIES} policies, not {len(texts):,}")
    parsed = {parse_policy(text, horizon=horizon) for text in texts}
    return sorted(parsed, key=lambda policy: (policy.number, policy.label))


def _priors(texts: Sequence[str], arms: int | None) -> list[tuple[float, float]]:
    priors = []
    for text in texts:
        prior = numbers("--prior", text, "4,796")
        if len(prior) != 2:
            raise ValueError(f"--prior takes ALPHA,BETA, as in 4,796, not {text!r}")
        priors.append((prior[0], prior[1]))
    if len(priors) > 1:
        if arms not in (None, len(priors)):
            raise ValueError(f"--arms is {arms:,}, but --prior is given {len(priors):,} times")
        return priors
    if arms is None or not 1 <= arms <= MAX_ARMS:
        raise ValueError(f"one --prior needs --arms, from 1 to {MAX_ARMS:,}")
    return priors * arms

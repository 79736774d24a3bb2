"""How a comparison of policies came out: a table for the terminal and the page, and a sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from policies.arrays import Floats
from simulator.replay.metrics import rounded

NEGLIGIBLE = 1e-9  # a difference this small comes from the order of a sum
NAMED = 3


@dataclass(frozen=True)
class ResultTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]  # one for each policy, starting with its label
    foremost: Sequence[str]  # the columns that the page puts next, where a phone shows them
    key: Sequence[str] = ()  # lines that explain the columns


def estimate(mean: float, error: float | None, sign: str = "") -> str:
    """With as many decimals as the error needs."""
    places = sum(error < step for step in (10, 1, 0.01, 0.001)) if error and error > 1e-9 else 2
    return f"{mean:{sign},.{places}f}" + ("" if error is None else f"±{error:,.{places}f}")


def error_of_mean(values: Floats) -> Floats | None:
    """The standard error over runs, which lie along the last axis. One run has none."""
    runs = values.shape[-1]
    return np.asarray(values.std(axis=-1, ddof=1) / math.sqrt(runs)) if runs > 1 else None


def mean_with_error(values: Floats) -> str:
    error = error_of_mean(values)
    return estimate(rounded(values.mean()), None if error is None else rounded(error))


def errors_of_luck(runs: int) -> float:
    """How many standard errors luck can move a mean: two, or Student's 95% if that is more."""
    return max(2.0, float(stdtrit(max(1, runs - 1), 0.975)))


def lowest(regrets: Mapping[str, Floats]) -> str:
    return min(regrets, key=lambda label: regrets[label].mean())


def conclude(regrets: Mapping[str, Floats]) -> str:
    """Who leads, and whether that may be luck, from each policy's regret in the same runs."""
    best = lowest(regrets)
    own = mean_with_error(regrets[best])
    leads = {
        label: regrets[label] - regrets[best]
        for label in sorted(regrets, key=lambda label: regrets[label].mean())
        if label != best
    }
    if not leads:
        return f"{best} had a regret of {own}."
    if tied := [label for label, lead in leads.items() if lead.mean() < NEGLIGIBLE]:
        return f"{_listed([best, *tied])} tied for the lowest regret, {own}."

    (second, lead), *others = leads.items()
    opening = (
        f"{best} had the lowest regret, {own}, which is {mean_with_error(lead)} less than {second}"
    )
    error = error_of_mean(lead)
    if error is None:
        return f"{opening}. One run cannot tell that from luck."
    doubtful = [label for label, each in others if _may_be_luck(each)]
    if error < NEGLIGIBLE:
        weight = "was the same in every run"
    else:
        verdict = "may be luck" if _may_be_luck(lead) else "is unlikely to be luck"
        weight = f"is {lead.mean() / error:,.1f} standard errors, and {verdict}"
        if _may_be_luck(lead) and lead.mean() >= 2 * error:
            weight += f" in only {len(lead):,} runs"
    doubt = f" Its lead over {_listed(doubtful)} may be luck." if doubtful else ""
    return f"{opening}. That gap {weight}.{doubt}"


def _may_be_luck(lead: Floats) -> bool:
    error = error_of_mean(lead)
    return error is None or bool(lead.mean() < errors_of_luck(len(lead)) * error)


def _listed(labels: Sequence[str]) -> str:
    if len(labels) > NAMED + 1:
        labels = [*labels[:NAMED], f"{len(labels) - NAMED} others"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))

"""The ways in which a log fails to support an estimate, as (code, message)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.special import bdtr, bdtrc

from simulator.amounts.cap import figure
from simulator.evaluation.estimates import TINY_PROPENSITY, Estimate, Sums
from simulator.evaluation.log import Log
from simulator.evaluation.rejection import Replay
from simulator.inputs.spellings import alike, spelling_warning
from simulator.inputs.spreadsheet import shown

FEW_ROWS = 30
FEW_EFFECTIVE = 100
FEW_SUCCESSES = 10
SHORT_REPLAY = 1_000
MANY_MISSING = 0.05
WEIGHT_TOLERANCE = 0.1
FALSE_MISMATCH = 0.001  # the most often that a true split is doubted
COST_NAMES = ("cost", "costs", "loss")

Warnings = Iterator[tuple[str, str]]


def about_reading(log: Log, arms: Sequence[str]) -> Warnings:
    """Signs that the file does not mean what it was taken to mean."""
    if message := spelling_warning("arms", alike({arm: log.first_lines.get(arm) for arm in arms})):
        yield "similar_names", message
    if log.columns.reward.lower() in COST_NAMES and not log.columns.costs:
        yield (
            "costs_as_rewards",
            f"Column {shown(log.columns.reward)} was read as rewards, where higher is better. "
            + ("Give the saving instead." if log.amounts else "If lower is, give --costs."),
        )
    if log.context_unread:
        yield "context_unread", f"The context is not used: {log.context_unread}."
    if log.shares is not None:
        counts = np.array([log.arm_rows[arm] for arm in log.arms])
        tails = np.minimum(
            bdtr(counts, log.rows, log.shares), bdtrc(counts - 1, log.rows, log.shares)
        )
        if names := _listed(
            f"{shown(arm)} has {counts[n] / log.rows:.1%} for {log.shares[n]:.1%}"
            for arm, n in log.arms.items()
            if tails[n] < FALSE_MISMATCH / (2 * len(counts))
        ):
            yield (
                "split_mismatch",
                f"The rows do not fit --split: {names}. The split was another, or rows were lost. "
                "Distrust IPS, and SNIPS too if the split changed during the test.",
            )


def about_rows(log: Log, sums: Sums) -> Warnings:
    out = log.left_out
    rows = log.rows - out["lower_position"]
    if log.ranked:
        yield (
            "first_position_only",
            "This is a ranking's log, and only position 1 is evaluated. Every figure is for the "
            "top of the list, and none says what a whole list would earn: a holdout's lift does.",
        )
    if example := log.turnover.example():
        gone, come = map(shown, example)
        yield (
            "arms_came_and_went",
            f"Arm {gone} had gone before {come} came. SNIPS values each arm in its own time, and "
            "a split among the arms that were there. Distrust IPS, which takes an absent arm to "
            "earn 0, and any replay, which waits for absent arms.",
        )
    if out["restricted"]:
        yield (
            "restricted_rows",
            f"Left out {out['restricted']:,} of {rows:,} rows as restricted (warm start, "
            "eligible or pinned): not every arm had a chance. The estimates are for the rest.",
        )
    if out["window_open"]:
        yield (
            "window_open",
            f"Left out {out['window_open']:,} rewarded rows below the first pending one: successes "
            "arrive before their peers expire as failures, and would inflate every rate.",
        )
    if log.expired_after_pending > MANY_MISSING * log.rows:
        yield (
            "out_of_order",
            "Expired rows follow pending ones. Sort the log by time, oldest first.",
        )
    missing = out["no_reward"] + out["cancelled"] + (0 if out["window_open"] else out["pending"])
    if missing > MANY_MISSING * rows:
        yield (
            "missing_rewards",
            f"Left out {missing:,} of {rows:,} rows that have no reward. The estimates are "
            "biased if successes are reported sooner or more often than failures."
            + (" If a blank means no sale, write 0." if log.amounts and out["no_reward"] else ""),
        )
    if sums.certain and len(log.arms) > 1:
        yield (
            "deterministic",
            f"{sums.certain:,} of {log.used:,} rows have propensity 1, and say nothing of the "
            "other arms. Log with a randomised policy, min_share or holdout.",
        )
    if sums.tiny:
        yield (
            "tiny_propensities",
            f"{sums.tiny:,} of {log.used:,} rows have a propensity under {TINY_PROPENSITY}, down "
            f"to {1 / sums.largest.max():.2g}, so one reward can swing an estimate. "
            "Log with min_share or holdout.",
        )
    if not sums.counts[:, 0].any():
        yield (
            "no_failures",
            "No reward is 0. If these are sales, does the log leave out those who paid nothing?"
            if log.amounts
            else "Every reward is 1. Does the log leave out the failures?",
        )


def about_estimates(splits: dict[str, Estimate], arms: dict[str, Estimate], cap: float) -> Warnings:
    singles = {f"arm {shown(name)}": each for name, each in arms.items()}
    logged = {name: each for name, each in (splits | singles).items() if each.rows}
    if names := _listed(name for name, each in singles.items() if not each.rows):
        yield (
            "never_logged",
            f"No usable row for {names}: any mean from 0 to {figure(cap)} is possible.",
        )
    if names := _listed(name for name, each in singles.items() if 0 < each.rows < FEW_ROWS):
        yield "rarely_logged", f"Under {FEW_ROWS} rows for {names}."
    if names := _listed(
        f"{name} ({each.mean_weight:.2f})" for name, each in logged.items() if _misweighted(each)
    ):
        yield (
            "mean_weight",
            f"The mean weight is far from 1 for {names}. An arm was starved or absent for part of "
            "the log, or the propensities are wrong. Distrust IPS there.",
        )
    if names := _listed(
        name for name, each in logged.items() if each.effective_sample_size < FEW_EFFECTIVE
    ):
        yield "low_ess", f"The effective sample size is under {FEW_EFFECTIVE} for {names}."
    if names := _listed(name for name, each in logged.items() if each.successes < FEW_SUCCESSES):
        yield "few_successes", f"Under {FEW_SUCCESSES} successes for {names}: too few to rank."


def about_replays(replays: Sequence[Replay]) -> Warnings:
    if names := _listed(
        f"{each.policy} ({each.decisions:,})"
        for each in replays
        if each.decisions < SHORT_REPLAY or each.successes < FEW_SUCCESSES
    ):
        yield (
            "short_replay",
            f"Too few decisions or successes to show much learning by {names}. A replay lasts "
            "about rows × the least propensity, and stops at an arm that has no rows left.",
        )


def _misweighted(estimate: Estimate) -> bool:
    """A sound log's mean weight strays by chance too, and enough rows show by how much."""
    size = estimate.effective_sample_size
    chance = 3 * estimate.mean_weight / size**0.5 if size >= FEW_EFFECTIVE else 0
    return bool(abs(estimate.mean_weight - 1) > max(WEIGHT_TOLERANCE, chance))


def _listed(names: Iterable[str], most: int = 3) -> str:
    found = list(names)
    return ", ".join(found[:most]) + (f" and {len(found) - most:,} more" if found[most:] else "")

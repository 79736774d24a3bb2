"""Labelled sets as bandits: an arm for each label, and a reward of 1 for the right one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from banditd.temporary import temporary_agent
from banditd_client import Client
from benchmarks.context.rivals import WABBITS, WIDTHS, linucb, vowpal_wabbit
from benchmarks.markdown import print_header, print_row
from policies.arrays import Ints
from simulator.context.reading import Wanted
from simulator.context.runs import plan_runs
from simulator.context.table import ContextTable, Order, read_labelled
from simulator.replay.play import Replay
from simulator.replay.runs import contestants

ROWS = 5_000
MEAN_TARGET, MOST_BEHIND = 0.765, 0.02


def read(path: Path) -> ContextTable:
    whole = read_labelled(path, "label", Wanted(), Order(), print)
    first = Order(min(ROWS, len(whole.rewards)))
    return read_labelled(path, "label", Wanted(), first, lambda _: None)


def served(client: Client, table: ContextTable, seeds: int) -> list[Ints]:
    """The arms that a real agent chooses, with its default settings."""
    runs = [run for run in plan_runs(table, contestants(["auto"]), seeds) if run.source]
    Replay(client, runs).play()
    return [np.array(run.actions) for run in runs]


def print_rewards(paths: Sequence[Path], seeds: int) -> tuple[float, float]:
    """Returns banditd's mean, and the most by which it trails Vowpal Wabbit's best on a set."""
    tables = {path.name.partition(".")[0]: read(path) for path in paths}
    print_header("set", "best fixed arm", *WABBITS, *WIDTHS, "banditd")
    rows = []
    with temporary_agent() as url, Client(url, timeout=30.0) as client:
        for name, table in tables.items():
            plays = [
                *([vowpal_wabbit(table, w, s) for s in range(seeds)] for w in WABBITS.values()),
                *([linucb(table, w, s) for s in range(seeds)] for w in WIDTHS.values()),
                served(client, table, seeds),
            ]
            each_row = np.arange(len(table.rewards))
            earned = [table.rewards[each_row, np.array(arms)].mean() for arms in plays]
            rows.append([table.rewards.mean(axis=0).max(), *earned])
            print_row(name, *(f"{each:.3f}" for each in rows[-1]))
    figures = np.array(rows)
    print_row("mean", *(f"{each:.3f}" for each in figures.mean(axis=0)))
    print()
    behind = figures[:, 1 : 1 + len(WABBITS)].max(axis=1) - figures[:, -1]
    return float(figures[:, -1].mean()), float(behind.max())

"""Each experiment's counts, verdict and warnings, as Prometheus's series."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from agent.model.counts import COUNTS
from agent.model.errors import ApiError, Unreadable
from agent.model.record import Record
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports.background import in_background
from agent.reports.listing import arm_counts, entries
from agent.reports.rewards import reports_for
from agent.reports.state import Findings, findings
from agent.store.store import Store
from policies.arrays import Ints

MOST_EXPERIMENTS = 2000
MOST_ARMS = 10_000
# Read at once with their histories, which decisions on the same connection wait behind.
GROUP_EXPERIMENTS, GROUP_ARMS = 10, 50

Arms = list[dict[str, Any]]


@dataclass
class ExperimentMetrics:
    """One page, by name: counts for as many as fit, then findings while time lasts."""

    arms: dict[str, Arms] = field(default_factory=dict)
    findings: dict[str, Findings] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)
    truncated: bool = False
    next_cursor: str | None = None  # series are missing for the names after it

    async def read(self, store: Store, prefix: str, cursor: str, deadline: float) -> None:
        """`deadline` is on the monotonic clock. Every page gets further, however late it is."""
        await self._read_counts(store, prefix, cursor)
        groups = list(self._groups())
        for group in groups:
            await self._read_findings(store, group)
            if group is not groups[-1] and time.monotonic() >= deadline:
                self.next_cursor = group[-1]
                return

    async def _read_counts(self, store: Store, prefix: str, cursor: str) -> None:
        names = await store.names(prefix, cursor, MOST_EXPERIMENTS + 1)
        if len(names) > MOST_EXPERIMENTS:
            self.truncated, self.next_cursor = True, names[MOST_EXPERIMENTS - 1]
        total = 0
        async for each in entries(store, names[:MOST_EXPERIMENTS], _named_arms):
            if isinstance(each, Unreadable):
                self.unreadable.append(each)
                continue
            name, arms = each
            if (total := total + len(arms)) > MOST_ARMS:
                self.truncated, self.next_cursor = True, names[names.index(name) - 1]
                return
            self.arms[name] = arms

    def _groups(self) -> Iterator[list[str]]:
        group: list[str] = []
        size = 0
        for name, arms in self.arms.items():
            if group and (len(group) == GROUP_EXPERIMENTS or size + len(arms) > GROUP_ARMS):
                yield group
                group, size = [], 0
            group.append(name)
            size += len(arms)
        if group:
            yield group

    async def _read_findings(self, store: Store, names: list[str]) -> None:
        async with store.link.in_time():
            read = await asyncio.gather(*(self._inspect(store, name) for name in names))
        self.findings |= await in_background(
            lambda: {
                view.experiment.name: findings(view, rest) for view, rest in filter(None, read)
            }
        )

    async def _inspect(self, store: Store, name: str) -> tuple[View, Statistics] | None:
        try:
            return await store.visit(name).inspect()
        except Unreadable as error:
            self.unreadable.append(error.with_traceback(None))
        except ApiError as error:
            if error.code != "unknown_experiment":
                raise
        del self.arms[name]
        return None

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "banditd_experiments_truncated",
            "1 if there are too many experiments for the banditd_arm series to hold them all.",
            self.truncated,
        )
        yield _flags(
            "banditd_experiments_left_out",
            "1 if experiments after this name lack series. Pass it as cursor to get them.",
            ["cursor"],
            [[self.next_cursor]] if self.next_cursor else [],
        )
        yield _flags(
            "banditd_experiment_unreadable",
            "1 for an experiment that is damaged, or was stored by a newer banditd.",
            ["experiment", "reason"],
            [
                [each.name, "damaged" if each.code == "experiment_damaged" else "newer_format"]
                for each in self.unreadable
            ],
        )
        yield _flags(
            "banditd_experiment_verdict",
            "1 for each experiment's present verdict. The arm is the winner, if there is one.",
            ["experiment", "status", "arm"],
            [[name, each.status, each.winner or ""] for name, each in self.findings.items()],
        )
        yield _flags(
            "banditd_experiment_warning",
            "1 for each warning that an experiment has.",
            ["experiment", "code"],
            [[name, code] for name, each in self.findings.items() for code in each.warnings],
        )
        yield from self._counts()
        yield from self._gauges()

    def _counts(self) -> Iterator[Metric]:
        labels = ["experiment", "arm"]
        for count in (*COUNTS, "pending"):
            family = (
                GaugeMetricFamily("banditd_arm_pending", "Decisions still open.", labels=labels)
                if count == "pending"
                else CounterMetricFamily(
                    f"banditd_arm_{count}", f"Lifetime count: {count}.", labels=labels
                )
            )
            for name, arms in self.arms.items():
                for arm in arms:
                    family.add_metric([name, arm["name"]], arm[count])
            yield family

    def _gauges(self) -> Iterator[Metric]:
        """Those that only some kinds of reward have."""
        families: dict[str, GaugeMetricFamily] = {}
        for name, arms in self.arms.items():
            for arm in arms:
                for series, meaning, value in arm.get("gauges", ()):
                    if series not in families:
                        labels = ["experiment", "arm"]
                        families[series] = GaugeMetricFamily(series, meaning, labels=labels)
                    families[series].add_metric([name, arm["name"]], value)
        yield from families.values()


def _named_arms(record: Record, counts: Ints, totals: bytes, _issued: int) -> tuple[str, Arms]:
    settings = record.settings
    return settings.name, reports_for(settings).metrics(
        arm_counts(settings, counts, totals), totals
    )


def _flags(name: str, meaning: str, labels: list[str], raised: list[list[str]]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=labels)
    for values in raised:
        family.add_metric(values, 1)
    return family

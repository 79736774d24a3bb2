"""Each arm's counts, as Prometheus's series."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from agent.model.counts import COUNTS
from agent.model.errors import Unreadable
from agent.model.record import Record
from agent.reports.listing import arm_counts, entries
from agent.store.store import Store
from policies.arrays import Ints

MOST_EXPERIMENTS = 200
MOST_ARMS = 2000


@dataclass
class ExperimentMetrics:
    experiments: list[tuple[Record, Ints]] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    truncated: bool = False

    async def read(self, store: Store) -> None:
        """Whole experiments, in the order of their names, for as long as they fit."""
        names = await store.names("", "", MOST_EXPERIMENTS + 1)
        self.truncated, arms = len(names) > MOST_EXPERIMENTS, 0
        async for each in entries(store, names[:MOST_EXPERIMENTS], lambda *both: both):
            if isinstance(each, Unreadable):
                self.unreadable.append(each)
            elif (arms := arms + len(each[1])) > MOST_ARMS:
                self.truncated = True
                return
            else:
                self.experiments.append(each)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "banditd_experiments_truncated",
            "1 if there are too many experiments for the banditd_arm series to hold them all.",
            self.truncated,
        )
        unreadable = GaugeMetricFamily(
            "banditd_experiment_unreadable",
            "1 for an experiment that is damaged, or was stored by a newer banditd.",
            labels=["experiment", "reason"],
        )
        for each in self.unreadable:
            reason = "damaged" if each.code == "experiment_damaged" else "newer_format"
            unreadable.add_metric([each.name, reason], 1)
        yield unreadable
        yield from self._arms()

    def _arms(self) -> Iterator[Metric]:
        labels = ["experiment", "arm"]
        families: dict[str, CounterMetricFamily | GaugeMetricFamily] = {
            count: CounterMetricFamily(
                f"banditd_arm_{count}", f"Lifetime count: {count}.", labels=labels
            )
            for count in COUNTS
        }
        families["pending"] = GaugeMetricFamily(
            "banditd_arm_pending", "Decisions still open.", labels=labels
        )
        for record, counts in self.experiments:
            for arm in arm_counts(record.settings.arms, counts):
                for count, family in families.items():
                    family.add_metric([record.settings.name, arm["name"]], arm[count])
        yield from families.values()

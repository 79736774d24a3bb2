"""`GET /metrics`: this agent's requests, and each arm's counts from the store, for Prometheus."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from agent.decisions.dispatcher import Service
from agent.http.dependencies import KEYED, TheService
from agent.http.meter import BUCKETS, Meter, Totals
from agent.model.errors import ApiError
from agent.model.snapshot import COUNTS
from agent.model.view import View

MOST_EXPERIMENTS = 200
MOST_ARMS = 2000
READ_AT_ONCE = 50  # so that little is read in vain once the arms have run out

router = APIRouter(tags=["probes"], dependencies=KEYED)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request, service: TheService) -> Response:
    """Prometheus's text format. It answers even when the store does not."""
    meter: Meter = request.app.state.meter
    scrape = Scrape()
    try:
        async with service.store.link.in_time():
            await scrape.read_experiments(service)
            await service.store.probe()
        scrape.store_up = True
    except ApiError:
        meter.store_error()
    scrape.totals = meter.totals()
    text = await asyncio.to_thread(generate_latest, scrape)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class Scrape:
    totals: Totals = field(default_factory=dict)
    views: list[View] = field(default_factory=list)
    truncated: bool = True  # until every experiment has been read
    store_up: bool = False

    async def read_experiments(self, service: Service) -> None:
        """Whole experiments, in the order of their names, for as long as they fit."""
        after: str | None = ""
        arms = 0
        while after is not None:
            views, after = await service.page("", after, READ_AT_ONCE)
            for view in views:
                arms += len(view.experiment.arms)
                if arms > MOST_ARMS or len(self.views) == MOST_EXPERIMENTS:
                    return
                self.views.append(view)
        self.truncated = False

    def collect(self) -> Iterator[Metric]:
        yield from _requests(self.totals)
        yield CounterMetricFamily(
            "banditd_store_errors",
            "Requests and scrapes that the store failed.",
            self.totals.get(("store_errors",), 0),
        )
        yield GaugeMetricFamily("banditd_store_up", "1 if the store takes writes.", self.store_up)
        yield GaugeMetricFamily(
            "banditd_experiments_truncated",
            "1 if experiments may be missing from the banditd_arm series.",
            self.truncated,
        )
        yield from _arms(self.views)


def _requests(totals: Totals) -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "banditd_requests", "Requests answered, by all workers.", labels=["route", "status"]
    )
    durations = HistogramMetricFamily(
        "banditd_request_duration_seconds", "From the headers to the answer.", labels=["route"]
    )
    bounds = [*map(str, BUCKETS), "+Inf"]
    for (kind, *labels), value in sorted(totals.items()):
        if kind == "requests":
            requests.add_metric(list(map(str, labels)), value)
        elif kind == "seconds":
            counts = accumulate(totals["bucket", labels[0], k] for k in range(len(bounds)))
            durations.add_metric([str(labels[0])], list(zip(bounds, counts, strict=True)), value)
    yield requests
    yield durations


def _arms(views: list[View]) -> Iterator[Metric]:
    labels = ["experiment", "arm"]
    counters = [
        CounterMetricFamily(f"banditd_arm_{count}", f"Lifetime count: {count}.", labels=labels)
        for count in COUNTS
    ]
    pending = GaugeMetricFamily("banditd_arm_pending", "Decisions still open.", labels=labels)
    for view in views:
        for arm, row in zip(view.experiment.arms, view.counts.tolist(), strict=True):
            names = [view.experiment.settings.name, arm.name]
            for counter, count in zip(counters, row, strict=True):
                counter.add_metric(names, count)
            pending.add_metric(names, row[0] - sum(row[1:]))
    yield from counters
    yield pending

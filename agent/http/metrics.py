"""`GET /metrics`: this agent's requests, and the experiments in the store, for Prometheus."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from agent.http.dependencies import KEYED, TheStore, standing_warnings
from agent.http.meter import BUCKETS, Meter, Totals
from agent.model.errors import ApiError
from agent.reports.background import in_background
from agent.reports.metrics import ExperimentMetrics
from agent.store.health import StoreHealth
from agent.store.keys import SHARDS
from agent.store.queues import Survey

USUAL_TIMEOUT, LONGEST_TIMEOUT = 10.0, 60.0
ScrapeTimeout = Annotated[
    float, Header(alias="X-Prometheus-Scrape-Timeout-Seconds", include_in_schema=False)
]

router = APIRouter(tags=["probes"], dependencies=KEYED)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(
    request: Request,
    store: TheStore,
    prefix: Annotated[str, Query(max_length=64)] = "",
    cursor: Annotated[str, Query(max_length=64)] = "",
    timeout: ScrapeTimeout = USUAL_TIMEOUT,
) -> Response:
    """Prometheus's text format. It answers even when the store does not.

    The experiments are those whose names start with `prefix` and come after `cursor`.
    """
    # The other half is for writing the answer, and for a store that stops answering.
    deadline = time.monotonic() + min(LONGEST_TIMEOUT, timeout) / 2
    meter: Meter = request.app.state.meter
    health: StoreHealth = request.app.state.health
    scrape = Scrape(store_can_evict=bool(health.evicting), store_evicted=health.evicted)
    try:
        await scrape.experiments.read(store, prefix, cursor, deadline)
        async with store.link.in_time():
            await store.probe()
        scrape.store_up = True
        if store.queues.posts:
            scrape.outbox = await store.queues.survey(range(SHARDS))
        scrape.warnings = await standing_warnings(request)
    except ApiError:
        meter.store_error()
    scrape.totals = meter.totals()
    text = await in_background(generate_latest, scrape)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class Scrape:
    totals: Totals = field(default_factory=dict)
    experiments: ExperimentMetrics = field(default_factory=ExperimentMetrics)
    outbox: Survey | None = None
    store_up: bool = False
    store_can_evict: bool = False
    store_evicted: bool = False
    warnings: Mapping[str, str] = field(default_factory=dict)

    def collect(self) -> Iterator[Metric]:
        yield from _requests(self.totals)
        yield CounterMetricFamily(
            "banditd_store_errors",
            "Requests and scrapes that the store failed.",
            self.totals.get(("store_errors",), 0),
        )
        yield GaugeMetricFamily("banditd_store_up", "1 if the store takes writes.", self.store_up)
        yield GaugeMetricFamily(
            "banditd_store_can_evict", "1 if the store drops keys when full.", self.store_can_evict
        )
        yield GaugeMetricFamily(
            "banditd_store_evicted", "1 if the store has dropped keys.", self.store_evicted
        )
        warnings = GaugeMetricFamily(
            "banditd_agent_warning", "1 for each warning about the agent itself.", labels=["code"]
        )
        for code in self.warnings:
            warnings.add_metric([code], 1)
        yield warnings
        if self.outbox:
            yield from _webhook(self.outbox)
        yield from self.experiments.collect()


def _webhook(survey: Survey) -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "banditd_webhook_outbox", "Events that the webhook has yet to take.", survey.sizes["outbox"]
    )
    ends = CounterMetricFamily(
        "banditd_webhook_deliveries",
        "Events delivered or dropped, and posts that failed.",
        labels=["result"],
    )
    for result in ("delivered", "failed", "dropped"):
        ends.add_metric([result], survey.deliveries[result])
    yield ends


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

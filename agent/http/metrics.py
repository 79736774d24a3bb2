"""`GET /metrics`: this agent's requests, and each arm's counts from the store, for Prometheus."""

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

from agent.http.dependencies import KEYED, TheStore
from agent.http.meter import BUCKETS, Meter, Totals
from agent.model.errors import ApiError
from agent.reports.background import in_background
from agent.reports.metrics import ExperimentMetrics
from agent.store.health import StoreHealth

router = APIRouter(tags=["probes"], dependencies=KEYED)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request, store: TheStore) -> Response:
    """Prometheus's text format. It answers even when the store does not."""
    meter: Meter = request.app.state.meter
    health: StoreHealth = request.app.state.health
    scrape = Scrape(store_can_evict=bool(health.evicting), store_evicted=health.evicted)
    try:
        await scrape.experiments.read(store)
        async with store.link.in_time():
            await store.probe()
        scrape.store_up = True
    except ApiError:
        meter.store_error()
    scrape.totals = meter.totals()
    text = await in_background(generate_latest, scrape)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class Scrape:
    totals: Totals = field(default_factory=dict)
    experiments: ExperimentMetrics = field(default_factory=ExperimentMetrics)
    store_up: bool = False
    store_can_evict: bool = False
    store_evicted: bool = False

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
        yield from self.experiments.collect()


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

"""One worker, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI

from agent.decisions.dispatcher import Dispatcher
from agent.http import dashboard, decisions, experiments, ofrep, openapi, policies, probes, refusals
from agent.http.access import Access
from agent.http.backup import router as backup_router
from agent.http.docs import router as docs_router
from agent.http.front import Front
from agent.http.log import router as log_router
from agent.http.meter import Meter
from agent.http.metrics import router as metrics_router
from agent.http.proxy_signs import ProxySigns
from agent.http.role import router as role_router
from agent.http.units import router as units_router
from agent.http.warnings import router as warnings_router
from agent.process.config import Config, signing_key
from agent.reports.planning import Planner
from agent.schemas.decisions import Refusal
from agent.store.health import StoreHealth
from agent.store.redis.link import Link
from agent.store.store import Store
from agent.watching.watcher import Watcher
from agent.watching.webhook import Webhook


def create_app(
    config: Config | None = None,
    store: Store | None = None,
    meter: Meter | None = None,
    shared: Path | None = None,
) -> Front:
    """`shared` is a directory that all of this agent's workers are given."""
    config, meter = config or Config(), meter or Meter()
    webhook = config.webhook and Webhook(config.webhook, signing_key(config.webhook_secret))
    if store is None:
        link = Link(config.redis_url, config.wait_replicas)
        store = Store(link, config.key_prefix, posts=bool(webhook))
    watcher = Watcher(store, webhook or None)
    health, dispatcher = StoreHealth(store.link), Dispatcher(store)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with meter.publishing(), health.watching(), watcher.watching():
            yield
        await dispatcher.followers.finish()
        await store.link.close()

    api = FastAPI(
        title="banditd",
        version=version("banditd"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={
            "4XX": {"model": Refusal, "description": "Refused. Nothing has changed."},
            503: {"model": Refusal, "description": "Applied wholly or not at all. Try again."},
        },
    )
    api.state.store, api.state.meter, api.state.planner = store, meter, Planner()
    api.state.health, api.state.followers = health, dispatcher.followers
    api.state.warning_sources = [health.warnings]
    proxy_signs = ProxySigns(shared)
    api.state.warning_sources.append(proxy_signs.warnings)
    for router in (decisions.declarations, experiments.router, policies.router, probes.router):
        api.include_router(router)
    api.include_router(ofrep.declarations)
    api.include_router(log_router)
    api.include_router(units_router)
    api.include_router(backup_router)
    api.include_router(metrics_router)
    api.include_router(dashboard.router)
    api.include_router(warnings_router)
    api.include_router(docs_router)
    api.include_router(role_router)
    refusals.install(api)
    openapi.install(api)
    access = Access(
        admin_keys=config.admin_key,
        app_keys=config.app_key,
        read_keys=config.read_key,
        origins=config.allow_origin,
        proxy_signs=proxy_signs,
    )
    api.state.access = access
    return Front(access, dispatcher, api, meter)

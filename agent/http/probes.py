"""The routes that a load balancer or an orchestrator polls."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from agent.http.dependencies import TheStore
from agent.schemas.decisions import Problem
from agent.store.health import StoreHealth

router = APIRouter(tags=["probes"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    store: Literal["redis", "memory"]
    durable: bool | None
    warnings: list[Problem]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def health() -> Health:
    """The process is up."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
async def readiness(request: Request, store: TheStore) -> Readiness:
    """The store takes writes. `durable` is null if it will not say how it keeps them."""
    link = store.link
    health: StoreHealth = request.app.state.health
    async with link.in_time():
        await store.probe()
        durable = await health.durable()
    warnings = await health.warnings()
    return Readiness(
        store="memory" if link.in_memory else "redis",
        durable=durable,
        warnings=[Problem(code=code, message=text) for code, text in warnings.items()],
    )

"""The routes that a load balancer or an orchestrator polls."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from agent.http.dependencies import TheStore
from agent.store.health import durable

router = APIRouter(tags=["probes"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    store: Literal["redis", "memory"]
    durable: bool | None


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def health() -> Health:
    """The process is up."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
async def readiness(store: TheStore) -> Readiness:
    """The store takes writes. `durable` is null if it will not say how it keeps them."""
    link = store.link
    async with link.in_time():
        await store.probe()
        if link.in_memory:
            return Readiness(store="memory", durable=False)
        return Readiness(store="redis", durable=await durable(link))

"""The routes that a load balancer or an orchestrator polls."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from agent.http.dependencies import TheService
from agent.process.preflight import durable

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
async def readiness(request: Request, service: TheService) -> Readiness:
    """The store takes writes. `durable` is null if it will not say how it keeps them."""
    link = service.store.link
    async with link.in_time():
        await service.store.probe()
        if request.app.state.config.redis_url is None:
            return Readiness(store="memory", durable=False)
        return Readiness(store="redis", durable=await durable(link))

"""The routes that manage and inspect experiments."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Response

from agent.decisions.dispatcher import Service
from agent.http.dependencies import KEYED, Name, TheService
from agent.model.statistics import Records
from agent.model.view import View
from agent.reports import history
from agent.reports import state as inspection
from agent.schemas.settings import Patch, Settings
from agent.schemas.state import History, Listing, State

router = APIRouter(prefix="/experiments", tags=["experiments"], dependencies=KEYED)


@router.post("", status_code=201)
async def create_experiment(settings: Settings, service: TheService) -> State:
    return await _state(service, *await service.create(settings))


@router.get("")
async def list_experiments(
    service: TheService,
    prefix: Annotated[str, Query(max_length=64)] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str, Query(max_length=64)] = "",
) -> Listing:
    """In the order of their names. Pass `next_cursor` as `cursor` for the next page."""
    views, next_cursor = await service.page(prefix, cursor, limit)
    summaries = await to_thread(list, map(inspection.summary, views))
    return Listing(experiments=summaries, next_cursor=next_cursor)


@router.get("/{name}")
async def inspect_experiment(name: Name, service: TheService) -> State:
    return await _state(service, *await service.inspect(name))


@router.get("/{name}/history", response_model=History)
async def experiment_history(
    name: Name, service: TheService, arm: Annotated[list[str], Query(default_factory=list)]
) -> Response:
    """Cumulative counts and posteriors, oldest first. Repeat `arm` to keep only some arms."""
    content = await to_thread(history.render, *await service.inspect(name), arm)
    return Response(content, media_type="application/json")


@router.patch("/{name}")
async def update_experiment(name: Name, patch: Patch, service: TheService) -> State:
    """Change the fields given and keep all counts. Arms are added or updated by name."""
    return await _state(service, *await service.update(name, patch))


@router.delete("/{name}", status_code=204)
async def delete_experiment(name: Name, service: TheService) -> None:
    await service.delete(name)


async def _state(service: Service, view: View, records: Records) -> State:
    return await to_thread(inspection.state, view, records, service.store.link.in_memory)

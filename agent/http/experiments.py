"""The routes that manage and inspect experiments."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from agent.experiments import lifecycle
from agent.http.dependencies import KEYED, Name, TheStore, standing_warnings
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import history, listing
from agent.reports.background import in_background
from agent.reports.state import state
from agent.schemas.settings import Patch, Settings
from agent.schemas.state import History, Listing, State
from agent.store.store import Store

router = APIRouter(prefix="/experiments", tags=["experiments"], dependencies=KEYED)


@router.post("", status_code=201)
async def create_experiment(settings: Settings, store: TheStore, request: Request) -> State:
    return await _state(request, *await lifecycle.create(store, settings.to_model()))


@router.get("", response_model=Listing)
async def list_experiments(
    store: TheStore,
    prefix: Annotated[str, Query(max_length=64)] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str, Query(max_length=64)] = "",
) -> Response:
    """In the order of their names. Pass `next_cursor` as `cursor` for the next page."""
    return Response(
        await listing.render(store, prefix, cursor, limit), media_type="application/json"
    )


@router.get("/{name}")
async def inspect_experiment(name: Name, store: TheStore, request: Request) -> State:
    return await _state(request, *await _inspect(store, name))


@router.get("/{name}/history", response_model=History)
async def experiment_history(
    name: Name, store: TheStore, arm: Annotated[list[str], Query(default_factory=list)]
) -> Response:
    """Cumulative counts and posteriors, oldest first. Repeat `arm` to keep only some arms."""
    content = await in_background(history.render, *await _inspect(store, name), arm)
    return Response(content, media_type="application/json")


@router.patch("/{name}")
async def update_experiment(name: Name, patch: Patch, store: TheStore, request: Request) -> State:
    """Change the fields given and keep all counts. Arms are added or updated by name."""
    return await _state(request, *await lifecycle.change(store, name, patch))


@router.delete("/{name}", status_code=204)
async def delete_experiment(name: Name, store: TheStore) -> None:
    await lifecycle.delete(store, name)


async def _inspect(store: Store, name: str) -> tuple[View, Statistics]:
    async with store.link.in_time():
        return await store.experiment(name).inspect()


async def _state(request: Request, view: View, statistics: Statistics) -> State:
    return await in_background(state, view, statistics, await standing_warnings(request))

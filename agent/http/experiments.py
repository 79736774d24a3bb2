"""The routes that manage and inspect experiments."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from agent.experiments import lifecycle
from agent.http.dependencies import KEYED, Actor, Name, TheFollowers, TheStore, standing_warnings
from agent.model.context.fit import shape_of
from agent.model.errors import ApiError
from agent.model.events import place_after
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import context, history, listing
from agent.reports.background import in_background
from agent.reports.state import state
from agent.schemas.events import Event, Events
from agent.schemas.explanations import Explain, Explanation, Segments
from agent.schemas.settings import Patch, Settings
from agent.schemas.state import History, Listing, State
from agent.store.store import Store

router = APIRouter(prefix="/experiments", tags=["experiments"], dependencies=KEYED)


@router.post("", status_code=201)
async def create_experiment(
    settings: Settings, store: TheStore, actor: Actor, request: Request
) -> State:
    return await _state(request, *await lifecycle.create(store, settings.to_model(), actor))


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


@router.get("/{name}/events")
async def experiment_events(
    name: Name,
    store: TheStore,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
    cursor: Annotated[str, Query(max_length=64)] = "",
) -> Events:
    """Oldest first. With `next_cursor` or any event's id as `cursor`, those after it."""
    async with store.link.in_time():
        entries = await store.experiment(name).events()
    ids = [entry.event.id for entry in entries]
    start = place_after(cursor, ids)
    end = start + limit
    return Events(
        events=[Event(**entry.fields()) for entry in entries[start:end]],
        next_cursor=ids[end - 1] if end < len(ids) else None,
    )


@router.post("/{name}/explain")
async def explain(
    name: Name, question: Explain, store: TheStore, followers: TheFollowers
) -> Explanation:
    """Each arm's share and belief for one context. It makes no decision."""
    return await context.explain(store.experiment(name), followers, question)


@router.get("/{name}/segments")
async def segments(
    name: Name, by: Annotated[str, Query(max_length=64)], store: TheStore, followers: TheFollowers
) -> Segments:
    """Each arm's counts by the values of one feature."""
    return await context.segments(store.experiment(name), followers, by)


@router.patch("/{name}")
async def update_experiment(
    name: Name, patch: Patch, store: TheStore, actor: Actor, request: Request
) -> State:
    """Change the fields given and keep all counts. Arms are added, updated or removed by name."""
    return await _state(request, *await lifecycle.change(store, name, patch, actor))


@router.delete("/{name}", status_code=204)
async def delete_experiment(name: Name, store: TheStore, followers: TheFollowers) -> None:
    await lifecycle.delete(store, name)
    followers.forget(name)


async def _inspect(store: Store, name: str) -> tuple[View, Statistics]:
    async with store.link.in_time():
        try:
            return await lifecycle.inspect(store.experiment(name))
        except ApiError:  # a full Redis cannot remove an expired arm, but can still be read
            return await store.experiment(name).inspect()


async def _state(request: Request, view: View, statistics: Statistics) -> State:
    model, app, name = None, request.app.state, view.experiment.name
    while view.experiment.features and view.experiment.arms:
        fit = await app.followers.of(name).caught_up()
        view, statistics = await _inspect(app.store, name)  # learning may have raised a warning
        if fit.shape == shape_of(view.experiment):
            model = fit.model
            break
    return await in_background(state, view, statistics, await standing_warnings(request), model)

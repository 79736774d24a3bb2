"""The routes that manage and inspect experiments."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from agent.experiments import lifecycle
from agent.experiments.lifecycle import Expected
from agent.http.dependencies import KEYED, Actor, Name, TheFollowers, TheStore, standing_warnings
from agent.model.context.fit import shape_of
from agent.model.errors import ApiError
from agent.model.events import place_after
from agent.model.settings import MOST_TAGS
from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import context, history, listing
from agent.reports.background import in_background
from agent.reports.state import state
from agent.schemas.events import Event, Events
from agent.schemas.explanations import Explain, Explanation, Segments
from agent.schemas.settings import Patch, Settings, Tag
from agent.schemas.state import History, Listing, State
from agent.store.search import Wanted
from agent.store.store import Store

router = APIRouter(prefix="/experiments", tags=["experiments"], dependencies=KEYED)


_ETAG = {"description": "Of the settings, for `If-Match`.", "schema": {"type": "string"}}
TAGGED: dict[str, Any] = {"headers": {"ETag": _ETAG}}


async def _expected(
    request: Request,
    _: Annotated[
        str | None, Header(alias="If-Match", description="Go on only if this is the ETag.")
    ] = None,
) -> Expected:
    lines = request.headers.getlist("if-match")
    # A proxy that compresses marks an ETag as weak, and a shell may have eaten its quotes.
    tags = {tag.strip().removeprefix("W/").strip('"') for line in lines for tag in line.split(",")}
    return {f'"{tag}"' for tag in tags} if lines and "*" not in tags else None


IfMatch = Annotated[Expected, Depends(_expected)]


@router.post("", status_code=201, responses={201: TAGGED})
async def create_experiment(
    settings: Settings, store: TheStore, actor: Actor, request: Request, response: Response
) -> State:
    created = await lifecycle.create(store, settings.to_model(), actor)
    return await _state(request, response, *created)


@router.get("", response_model=Listing)
async def list_experiments(
    store: TheStore,
    tag: Annotated[
        list[Tag], Query(default_factory=list, max_length=MOST_TAGS, description="All of these.")
    ],
    prefix: Annotated[str, Query(max_length=64)] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str, Query(max_length=64)] = "",
    search: Annotated[
        str, Query(max_length=200, description="Any part of a name or description, in any case.")
    ] = "",
) -> Response:
    """In the order of their names. Pass `next_cursor` as `cursor` for the next page."""
    content = await listing.render(store, prefix, cursor, limit, Wanted.of(search, tag))
    return Response(content, media_type="application/json")


@router.get("/{name}", responses={200: TAGGED})
async def inspect_experiment(
    name: Name, store: TheStore, request: Request, response: Response
) -> State:
    return await _state(request, response, *await _inspect(store, name))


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


@router.patch("/{name}", responses={200: TAGGED})
async def update_experiment(
    name: Name,
    patch: Patch,
    store: TheStore,
    actor: Actor,
    expected: IfMatch,
    request: Request,
    response: Response,
) -> State:
    """Change the fields given and keep all counts. Arms are added, updated or removed by name."""
    changed = await lifecycle.change(store, name, patch, actor, expected)
    return await _state(request, response, *changed)


@router.delete("/{name}", status_code=204)
async def delete_experiment(
    name: Name, store: TheStore, followers: TheFollowers, expected: IfMatch
) -> None:
    await lifecycle.delete(store, name, expected)
    followers.forget(name)


async def _inspect(store: Store, name: str) -> tuple[View, Statistics]:
    async with store.link.in_time():
        try:
            return await lifecycle.inspect(store.experiment(name))
        except ApiError:  # a full Redis cannot remove an expired arm, but can still be read
            return await store.experiment(name).inspect()


async def _state(request: Request, response: Response, view: View, statistics: Statistics) -> State:
    model, app, name = None, request.app.state, view.experiment.name
    while view.experiment.features and view.experiment.arms:
        fit = await app.followers.of(name).caught_up()
        view, statistics = await _inspect(app.store, name)  # learning may have raised a warning
        if fit.shape == shape_of(view.experiment):
            model = fit.model
            break
    # The counts change under the same ETag, so no cache may take it to mean that nothing has.
    response.headers.update({"ETag": view.experiment.record.etag, "Cache-Control": "no-store"})
    return await in_background(state, view, statistics, await standing_warnings(request), model)

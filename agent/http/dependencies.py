"""What FastAPI hands to the routes."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import APIKeyHeader, HTTPBearer

from agent.learning.followers import Followers
from agent.model.settings import NAME_PATTERN
from agent.store.store import Store

# Gives warnings about the agent itself, by code. Every experiment's state shows them.
WarningSource = Callable[[], Awaitable[Mapping[str, str]]]


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _followers(request: Request) -> Followers:
    followers: Followers = request.app.state.followers
    return followers


async def _actor(request: Request) -> str:
    return str(request.app.state.access.actor(dict(request.scope["headers"])))


async def standing_warnings(request: Request) -> dict[str, str]:
    sources: list[WarningSource] = request.app.state.warning_sources
    return {code: text for source in sources for code, text in (await source()).items()}


TheStore = Annotated[Store, Depends(_store)]
TheFollowers = Annotated[Followers, Depends(_followers)]
Actor = Annotated[str, Depends(_actor)]
Name = Annotated[str, Path(pattern=NAME_PATTERN)]

# These only put the keys in the OpenAPI schema, so that /docs can send one. `Access` checks them.
KEYED = [
    Depends(HTTPBearer(auto_error=False)),
    Depends(APIKeyHeader(name="X-API-Key", auto_error=False)),
]

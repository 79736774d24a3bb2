"""What FastAPI hands to the routes."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import APIKeyHeader, HTTPBearer

from agent.decisions.dispatcher import Service
from agent.schemas.fields import NAME_PATTERN


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Name = Annotated[str, Path(pattern=NAME_PATTERN)]

# These only put the keys in the OpenAPI schema, so that /docs can send one. `Access` checks them.
KEYED = [
    Depends(HTTPBearer(auto_error=False)),
    Depends(APIKeyHeader(name="X-API-Key", auto_error=False)),
]

"""What FastAPI hands to the routes."""

from typing import Annotated

from fastapi import Depends, Path, Request

from agent.schemas.fields import NAME_PATTERN
from agent.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Name = Annotated[str, Path(pattern=NAME_PATTERN)]

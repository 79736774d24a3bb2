"""`/docs`, with relative addresses, so that it also works under a proxy's sub-path."""

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import JSONResponse

SCHEMA = "/docs/openapi.json"

router = APIRouter(include_in_schema=False)


@router.api_route("/docs", methods=["GET", "HEAD"])
async def page() -> Response:
    return get_swagger_ui_html(openapi_url=f".{SCHEMA}", title="banditd - Swagger UI")


@router.api_route(SCHEMA, methods=["GET", "HEAD"])
async def schema(request: Request) -> Response:
    """`/openapi.json` names no server, since code generators would copy a relative one."""
    return JSONResponse({**request.app.openapi(), "servers": [{"url": "../"}]})

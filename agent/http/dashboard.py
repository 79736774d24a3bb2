"""The dashboard's files. They hold no data, so they need no key; the calls they make do."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from agent.model.errors import ApiError

PREFIX = "/dashboard/"
FOLDER = Path(__file__).parents[1] / "dashboard"
FILES = {path.name: path for path in [*FOLDER.glob("*.*"), *FOLDER.glob("vendor/*.js")]}
HEADERS = {
    "cache-control": "no-cache",  # kept but revalidated, so that an upgrade never mixes versions
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return await asset("index.html", request)


@router.api_route(PREFIX + "{name}", methods=["GET", "HEAD"])
async def asset(name: str, request: Request) -> Response:
    if name not in FILES:
        raise ApiError("not_found", "the dashboard has no such file")
    response = StaticFiles().file_response(FILES[name], FILES[name].stat(), request.scope)
    response.headers.update(HEADERS)
    return response

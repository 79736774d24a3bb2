"""The dashboard's files. They hold no data, so they need no key; the calls they make do."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from agent.errors import ApiError

PREFIX = "/dashboard/"
FILES = {path.name: path for path in (Path(__file__).parent.parent / "dashboard").iterdir()}
FILES["plotly.min.js"] = Path(str(files("plotly") / "package_data" / "plotly.min.js"))

# Plotly adds an empty <style> and fills it through the CSSOM; this is the empty string's hash.
EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
HEADERS = {
    "content-security-policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {EMPTY_STYLE}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-cache",  # kept but revalidated, so that an upgrade never mixes versions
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

"""The dashboard's files. They hold no data, so they need no key; the calls they make do."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from agent.model.errors import ApiError

PREFIX = "/dashboard/"
PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
FILES = {path.name: path for path in [*(Path(__file__).parents[1] / "dashboard").iterdir(), PLOTLY]}
HEADERS = {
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
    response.headers.update(HEADERS | {"content-security-policy": _content_security_policy()})
    return response


@cache
def _content_security_policy() -> str:
    """Plotly adds two <style> elements, allowed by hash: an empty one, and its maps' styles."""
    styles = [b"", *re.findall(rb"textContent=`(\.maplibregl[^`]*)`", PLOTLY.read_bytes())]
    digests = (base64.b64encode(hashlib.sha256(style).digest()).decode() for style in styles)
    hashes = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' {hashes}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )

"""Every failure inside FastAPI, in the one error shape."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from agent.model.errors import ApiError, invalid_request


def install(api: FastAPI) -> None:
    for kind in (ApiError, RequestValidationError, HTTPException, Exception):
        api.add_exception_handler(kind, _refuse)


def internal_error() -> ApiError:
    return ApiError("internal_error", "the agent failed; see its log")


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    refusal = _as_api_error(request, error)
    if refusal.code == "store_unavailable":
        request.app.state.meter.store_error()
    return JSONResponse(refusal.body, refusal.status, getattr(error, "headers", None))


def _as_api_error(request: Request, error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case RequestValidationError():
            # A location starts with "body", "path" or "query", which is noise beside a field.
            problems = [{**p, "loc": p["loc"][1:]} for p in error.errors()[:3]]
            if not problems[0]["loc"] and problems[0]["type"] == "missing":
                return ApiError("invalid_request", "body: send a JSON object")
            return invalid_request(problems)
        case HTTPException(status_code=404):
            return ApiError("not_found", "no such route; /docs lists them")
        case HTTPException(status_code=405):
            return ApiError(
                "method_not_allowed", f"this route takes no {request.method}; see /docs"
            )
        case HTTPException():
            return ApiError("invalid_request", error.detail)
    return internal_error()

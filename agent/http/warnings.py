"""The warnings about the agent itself, for a dashboard that has no experiment's state to show."""

from fastapi import APIRouter, Request

from agent.http.dependencies import standing_warnings

router = APIRouter(include_in_schema=False)


@router.get("/warnings")
async def warnings(request: Request) -> list[dict[str, str]]:
    found = await standing_warnings(request)
    return [{"code": code, "message": message} for code, message in found.items()]

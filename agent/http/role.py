"""What the caller's key may do, so that the dashboard offers nothing that would be refused."""

from fastapi import APIRouter, Request

from agent.http.access import Access
from agent.model.errors import ApiError

router = APIRouter(include_in_schema=False)


@router.get("/role")
async def role(request: Request) -> dict[str, bool]:
    access: Access = request.app.state.access
    scope = request.scope
    try:
        access.check("POST", "/experiments", scope["http_version"], dict(scope["headers"]))
    except ApiError:
        return {"read_only": True}
    return {"read_only": False}

"""The route that erases a unit."""

from fastapi import APIRouter

from agent.experiments import erasing
from agent.http.dependencies import KEYED, TheFollowers, TheStore
from agent.schemas.decisions import Erase, Erased

router = APIRouter(prefix="/units", tags=["units"], dependencies=KEYED)


@router.post("/erase")
async def erase_unit(request: Erase, store: TheStore, followers: TheFollowers) -> Erased:
    """Remove a unit's id and context from every experiment. Counts stay. Safe to retry."""
    return Erased(experiments=await erasing.erase(store, followers, request.unit))

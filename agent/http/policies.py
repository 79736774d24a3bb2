"""The routes about policies in general, which touch no experiment."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from agent.http.dependencies import KEYED
from agent.reports.planning import Planner
from policies.planner.request import Plan, PlanRequest
from policies.registry import DEFAULT_POLICY, POLICIES

router = APIRouter(tags=["policies"], dependencies=KEYED)


class PolicyEntry(BaseModel):
    name: str
    description: str
    default: bool
    randomised: bool
    warm_start: bool
    parameters: dict[str, Any]


class Catalogue(BaseModel):
    policies: list[PolicyEntry]


@router.get("/policies")
async def list_policies() -> Catalogue:
    """Every policy, with a JSON Schema of its parameters."""
    return Catalogue(policies=[_entry(name) for name in POLICIES])


@router.post("/plan")
async def plan(problem: PlanRequest, request: Request) -> Plan:
    """Exact values over a finite horizon, for the optimal order or for a given policy."""
    planner: Planner = request.app.state.planner
    return await planner.plan(problem)


def _entry(name: str) -> PolicyEntry:
    policy = POLICIES[name]
    schema = policy.model_json_schema()
    del schema["properties"]["name"]
    schema["required"].remove("name")
    return PolicyEntry(
        name=name,
        description=schema.pop("description"),
        default=name == DEFAULT_POLICY,
        randomised=policy.randomised,
        warm_start=policy.warm_start,
        parameters=schema,
    )

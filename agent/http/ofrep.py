"""OpenFeature's remote evaluation protocol (OFREP) 0.3: a flag is an experiment."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError
from typing_extensions import TypedDict

from agent.decisions.dispatcher import Dispatcher
from agent.http.body import parse_json
from agent.http.dependencies import KEYED, Name
from agent.model.errors import ApiError, unknown_experiment
from agent.schemas.decisions import LenientChoose

PREFIX = "/ofrep/"
FLAGS = "/ofrep/v1/evaluate/flags/"


class Context(BaseModel):
    targetingKey: str = Field(
        description="The unit. Of the other attributes, only the features count."
    )


class EvaluationRequest(BaseModel):
    context: Context


class Metadata(TypedDict):
    decision_id: str
    propensity: float


class Evaluation(TypedDict):
    key: str
    value: Any
    variant: str
    reason: Literal["SPLIT"]
    metadata: Metadata


class EvaluationFailure(TypedDict):
    key: str
    errorCode: str
    errorDetails: str


class _BadRequest(ApiError):
    """An invalid request, of a kind that the protocol has its own code for."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__("invalid_request", message)
        self.kind = kind


async def evaluate(dispatcher: Dispatcher, method: str, path: str, body: bytes) -> Evaluation:
    if not path.startswith(FLAGS):
        raise ApiError("not_found", f"flags are evaluated one at a time; POST to {FLAGS}NAME")
    if method != "POST":
        raise ApiError("method_not_allowed", f"this route takes no {method}; use POST")
    name = path.removeprefix(FLAGS)
    context = _context(body)
    try:
        request = LenientChoose(experiment=name, unit=context["targetingKey"], context=context)
    except ValidationError as error:
        if error.errors()[0]["loc"][0] == "experiment":
            raise unknown_experiment(name[:80]) from None
        raise _BadRequest(
            "INVALID_CONTEXT", "context.targetingKey: must be a string of up to 256 characters"
        ) from None
    (decision,) = await dispatcher.choose([request])
    if isinstance(decision, ApiError):
        if decision.code == "invalid_request":
            raise _BadRequest("INVALID_CONTEXT", str(decision))
        raise decision
    return {
        "key": name,
        "value": decision["arm"] if decision["payload"] is None else decision["payload"],
        "variant": decision["arm"],
        "reason": "SPLIT",
        "metadata": {"decision_id": decision["decision_id"], "propensity": decision["propensity"]},
    }


def failure(path: str, error: ApiError) -> tuple[int, EvaluationFailure]:
    """Any refusal, with the status and in the shape that a provider expects."""
    if isinstance(error, _BadRequest):
        code = error.kind
    else:
        code = "FLAG_NOT_FOUND" if error.code == "unknown_experiment" else "GENERAL"
    key = path.removeprefix(FLAGS) if path.startswith(FLAGS) else ""
    status = 400 if error.status in (409, 422) else error.status
    return status, {"key": key, "errorCode": code, "errorDetails": str(error)}


def _context(body: bytes) -> dict[str, Any]:
    try:
        document = parse_json(body)
    except ApiError as error:
        raise _BadRequest("PARSE_ERROR", str(error)) from None
    if not isinstance(document, dict):
        raise _BadRequest("PARSE_ERROR", "body: must be a JSON object")
    context = document.get("context", {})
    if not isinstance(context, dict):
        raise _BadRequest("INVALID_CONTEXT", "context: must be a JSON object")
    if context.get("targetingKey") in (None, ""):
        # Code evaluates a flag wherever it needs it. With no unit, each would be a new decision.
        raise _BadRequest("TARGETING_KEY_MISSING", "context.targetingKey: send the visitor's id")
    return context


# `Front` serves the route. This gives it its place in the OpenAPI schema.
declarations = APIRouter(tags=["openfeature"], dependencies=KEYED)


@declarations.post(
    FLAGS + "{name}",
    response_model=Evaluation,
    responses={"4XX": {"model": EvaluationFailure}, 503: {"model": EvaluationFailure}},
)
def evaluate_flag(name: Name, request: EvaluationRequest) -> None:
    """Choose an arm for an OpenFeature provider."""

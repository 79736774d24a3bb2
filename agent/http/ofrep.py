"""OpenFeature's remote evaluation protocol (OFREP) 0.3: a flag is an experiment."""

import re
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from agent.decisions.dispatcher import Dispatcher
from agent.http.body import parse_json
from agent.http.decisions import all_unavailable, serve_the_valid
from agent.http.dependencies import KEYED, Name
from agent.model.errors import ApiError, unknown_experiment
from agent.model.settings import NAME_PATTERN
from agent.schemas.decisions import Choose, LenientChoose, Unit

PREFIX = "/ofrep/"
BULK = "/ofrep/v1/evaluate/flags"
FLAGS = f"{BULK}/"
MOST_FLAGS = 100  # in one bulk evaluation
_NAME, _UNIT = re.compile(NAME_PATTERN), TypeAdapter[str](Unit)


class Context(BaseModel):
    targetingKey: str = Field(
        description="The unit. Of the other attributes, only the features count."
    )


class EvaluationRequest(BaseModel):
    context: Context


class BulkContext(Context):
    experiments: list[str] = Field(
        default=[], max_length=MOST_FLAGS, description="Those to evaluate. Each makes a decision."
    )


class BulkEvaluationRequest(BaseModel):
    context: BulkContext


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


class Evaluations(TypedDict):
    flags: list[Evaluation | EvaluationFailure]


class _BadRequest(ApiError):
    """An invalid request, of a kind that the protocol has its own code for."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__("invalid_request", message)
        self.kind = kind


async def evaluate(dispatcher: Dispatcher, method: str, path: str, body: bytes) -> object:
    if path != BULK and not path.startswith(FLAGS):
        raise ApiError("not_found", f"no such route; POST to {FLAGS}NAME, or to {BULK}")
    if method != "POST":
        raise ApiError("method_not_allowed", f"this route takes no {method}; use POST")
    context = _context(body)
    if path != BULK:
        (answer,) = await _evaluations(dispatcher, [path.removeprefix(FLAGS)], context)
        return answer
    names = _listed(context)
    answers = await _evaluations(dispatcher, names, context)
    # A provider keeps its last answer after a 503, and would drop it for one that is all failures.
    if all_unavailable(answers):
        return answers[0]
    return {
        "flags": [
            failure(FLAGS + name, each)[1] if isinstance(each, ApiError) else each
            for name, each in zip(names, answers, strict=True)
        ]
    }


async def _evaluations(
    dispatcher: Dispatcher, names: list[str], context: dict[str, Any]
) -> list[Evaluation | ApiError]:
    try:
        unit = _UNIT.validate_python(context["targetingKey"], strict=True)
    except ValidationError:
        raise _BadRequest(
            "INVALID_CONTEXT", "context.targetingKey: must be a string of up to 256 characters"
        ) from None
    requests: list[Choose | ApiError] = [
        LenientChoose.model_construct(experiment=name, unit=unit, context=context)
        if _NAME.fullmatch(name)
        else unknown_experiment(name[:80])
        for name in names
    ]
    return list(map(_evaluation, await serve_the_valid(requests, dispatcher.choose)))


def _evaluation(decision: Any) -> Evaluation | ApiError:
    if isinstance(decision, ApiError):
        is_invalid = decision.code == "invalid_request"
        return _BadRequest("INVALID_CONTEXT", str(decision)) if is_invalid else decision
    return {
        "key": decision["experiment"],
        "value": decision["arm"] if decision["payload"] is None else decision["payload"],
        "variant": decision["arm"],
        "reason": "SPLIT",
        "metadata": {"decision_id": decision["decision_id"], "propensity": decision["propensity"]},
    }


def _listed(context: dict[str, Any]) -> list[str]:
    """Only these are evaluated, since each counts as a decision that the visitor saw."""
    names = context.get("experiments")
    if names is None:
        return []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise _BadRequest("INVALID_CONTEXT", "context.experiments: must be a list of names")
    if len(names) > MOST_FLAGS:
        message = f"context.experiments: at most {MOST_FLAGS} fit, not {len(names)}"
        raise _BadRequest("INVALID_CONTEXT", message)
    return list(dict.fromkeys(names))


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


_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": EvaluationFailure},
    503: {"model": EvaluationFailure},
}


@declarations.post(FLAGS + "{name}", response_model=Evaluation, responses=_FAILURES)
def evaluate_flag(name: Name, request: EvaluationRequest) -> None:
    """Choose an arm for an OpenFeature provider."""


@declarations.post(BULK, response_model=Evaluations, responses=_FAILURES)
def evaluate_flags(request: BulkEvaluationRequest) -> None:
    """Choose an arm in each experiment that the context lists, for a browser's provider."""

"""The error table."""

from collections.abc import Mapping, Sequence
from typing import Any

STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "unknown_experiment": 404,
    "unknown_decision": 404,
    "method_not_allowed": 405,
    "experiment_exists": 409,
    "conflicting_reward": 409,
    "arm_mismatch": 409,
    "no_eligible_arm": 409,
    "decision_expired": 410,
    "changed_meanwhile": 412,
    "too_large": 413,
    "invalid_request": 422,
    "problem_too_large": 422,
    "internal_error": 500,
    "store_unavailable": 503,
    "overloaded": 503,
    "experiment_damaged": 503,
}


class ApiError(Exception):
    """A refusal. Raised for a whole request, and returned as a value for one item of a group."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.status = STATUS[code]
        self.body = {"error": {"code": code, "message": message}}


class StoreUnusable(Exception):
    """The agent cannot start on this store. The message is one line and holds no password."""


class Unreadable(ApiError):
    """This agent cannot use one experiment. The store, and the other experiments, are fine."""

    def __init__(self, name: str, code: str, message: str) -> None:
        super().__init__(code, message)
        self.name = name


def newer_format(name: str) -> Unreadable:
    message = f"'{name}' was stored by a newer banditd; upgrade this one"
    return Unreadable(name, "store_unavailable", message)


def damaged(name: str, cause: str) -> Unreadable:
    message = f"'{name}' is damaged: {cause}; delete it, then restore it or create it again"
    return Unreadable(name, "experiment_damaged", message)


def unknown_experiment(name: str) -> ApiError:
    return ApiError(
        "unknown_experiment", f"experiment: there is no '{name}'; create it with POST /experiments"
    )


def store_unavailable(cause: str) -> ApiError:
    return ApiError("store_unavailable", f"{cause}; try again shortly")


def invalid_request(problems: Sequence[Mapping[str, Any]]) -> ApiError:
    """Word pydantic's first few complaints, without echoing the values that were sent."""
    lines = []
    for problem in problems[:3]:
        field = ".".join(str(part)[:64] for part in problem["loc"])
        text = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            text = "unknown field; check its spelling or leave it out"
        elif problem["type"] in ("model_type", "model_attributes_type"):
            field, text = field or "body", "must be a JSON object"
        lines.append(f"{field}: {text[:400]}" if field else text[:400])
    return ApiError("invalid_request", "; ".join(lines))

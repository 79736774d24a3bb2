"""Experiments that an agent cannot use, while it serves the rest: damaged, or too new for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

from agent.model.errors import newer_format

if TYPE_CHECKING:
    from banditd_client import ApiError, Client, ExperimentSummary


class Unreadable(TypedDict):
    name: str
    code: str
    message: str


def unreadable(name: str, error: "ApiError") -> Unreadable:
    return {"name": name, "code": error.code, "message": error.message}


def affects_only(name: str, error: "ApiError") -> bool:
    """A newer format has the code of an outage, so only its message tells the two apart."""
    return error.code == "experiment_damaged" or error.message == str(newer_format(name))


def listing(
    client: "Client", prefix: str, search: str = "", tags: Sequence[str] = ()
) -> tuple[list["ExperimentSummary"], list[Unreadable]]:
    others: list[Unreadable] = []
    experiments = client.list_experiments(
        prefix,
        search=search,
        tag=tags,
        on_unreadable=lambda name, error: others.append(unreadable(name, error)),
    )
    return experiments, others

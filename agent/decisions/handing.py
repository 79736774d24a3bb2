"""`previous_unit`: a unit that has no decision is handed that of the id it had before."""

from agent.decisions.draft import Draft, Drafted
from agent.model import labels
from agent.model.view import View
from agent.schemas.decisions import Choose
from agent.store.experiment import ExperimentStore


def in_order(requests: list[Choose]) -> list[list[Choose]]:
    """A group's handing comes before its draws, so it is cut where it needs an earlier draw."""
    parts: list[list[Choose]] = [[]]
    seen: set[str | None] = set()
    for request in requests:
        if request.previous_unit is not None and seen & {request.unit, request.previous_unit}:
            parts.append([])
            seen.clear()
        parts[-1].append(request)
        seen.add(request.unit)
    return parts


async def hand_over(
    stored: ExperimentStore, view: View, requests: list[Choose], draft: Draft
) -> bool | None:
    """For the requests that would get a new decision. Whether any was handed one in its place.

    None if the view's settings are old.
    """
    pairs = [
        (request.unit, request.previous_unit)
        for request, answer in zip(requests, draft.answers, strict=True)
        if request.unit is not None and request.previous_unit is not None and _is_new(answer)
    ]
    if not pairs:
        return False
    experiment = view.experiment
    digests = b"".join([experiment.signer.digest(unit) for pair in pairs for unit in pair])
    ids = labels.packed(unit for unit, _ in pairs if experiment.settings.log_units)
    status, given, _ = await stored.hand_over(view, digests, ids)
    return bool(given) if status == b"ok" else None


def _is_new(answer: Drafted) -> bool:
    entries = answer if isinstance(answer, list) else [answer]
    return any(isinstance(entry, int) for entry in entries)

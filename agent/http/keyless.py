"""The observe routes for a caller with no key, whose only credential is a decision's id.

`observe` decides whether the id's experiment has `public_observe`.
"""

from typing import Any

from agent.decisions.dispatcher import Dispatcher
from agent.http.access import no_valid_key
from agent.http.body import parse_json
from agent.http.decisions import AnyBatch, Handler, results, serve_the_valid, validated
from agent.model.decision_id import experiment_of
from agent.model.errors import ApiError
from agent.schemas.decisions import KeylessObserve, Observe


def keyless_routes(dispatcher: Dispatcher) -> dict[str, Handler]:
    async def one(body: bytes) -> object:
        (answer,) = await serve_the_valid([_request(_document(body))], dispatcher.observe)
        return answer

    async def batch(body: bytes) -> object:
        document = _document(body)
        envelope = validated(AnyBatch, document)
        if isinstance(envelope, ApiError):
            items = document.get("requests")
            known = isinstance(items, list) and any(map(_holds_an_id, items))
            return envelope if known else no_valid_key()
        answers = await serve_the_valid(list(map(_request, envelope.requests)), dispatcher.observe)
        if all(isinstance(answer, ApiError) and answer.status == 401 for answer in answers):
            return no_valid_key()
        return results(answers)

    return {"/observe": one, "/observe/batch": batch}


def _document(body: bytes) -> dict[str, Any]:
    try:
        document = parse_json(body)
    except ApiError:
        raise no_valid_key() from None
    if not isinstance(document, dict):
        raise no_valid_key()
    return document


def _request(item: object) -> Observe | ApiError:
    """A page's author is told what is wrong with a report, and a stranger only to bring a key."""
    return validated(KeylessObserve, item) if _holds_an_id(item) else no_valid_key()


def _holds_an_id(item: object) -> bool:
    decision_id = item.get("decision_id") if isinstance(item, dict) else None
    return isinstance(decision_id, str) and experiment_of(decision_id) is not None

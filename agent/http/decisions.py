"""The hot routes: choose, rank, observe and their batch forms, from a body to an answer.

`Front` calls them without FastAPI, which would cost more than all the rest of a request.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter
from pydantic import Field, ValidationError

from agent.decisions.dispatcher import Dispatcher
from agent.http.body import parse_json
from agent.http.dependencies import KEYED
from agent.model.errors import ApiError, invalid_request
from agent.schemas.decisions import (
    Choose,
    ChooseBatch,
    Decision,
    Decisions,
    Observation,
    Observations,
    Observe,
    ObserveBatch,
    Rank,
    RankBatch,
    Ranked,
    Rankings,
)
from agent.schemas.fields import MAX_BATCH, Strict

Request = TypeVar("Request", bound=Strict)
Handler = Callable[[bytes], Awaitable[object]]


class AnyBatch(Strict):
    requests: Annotated[list[Any], Field(max_length=MAX_BATCH)]


class _Route(Generic[Request]):
    def __init__(
        self,
        model: type[Request],
        batch_model: type[ChooseBatch | RankBatch | ObserveBatch],
        serve: Callable[[list[Request]], Awaitable[Sequence[object]]],
    ) -> None:
        self._model = model
        self._parse = model.__pydantic_validator__.validate_json
        self._parse_batch = batch_model.__pydantic_validator__.validate_json
        self._serve = serve

    async def one(self, body: bytes) -> object:
        try:
            request = self._parse(body)
        except ValidationError as error:
            parse_json(body)  # has the better message, if the JSON is what is wrong
            raise invalid_request(error.errors(include_input=False)) from None
        (answer,) = await self._serve([request])
        return answer

    async def batch(self, body: bytes) -> object:
        try:
            requests = self._parse_batch(body).requests
        except ValidationError:
            batch = validated(AnyBatch, parse_json(body))
            if isinstance(batch, ApiError):
                return batch
            items = [validated(self._model, item) for item in batch.requests]
            return results(await serve_the_valid(items, self._serve))
        return results(await self._serve(requests))


async def serve_the_valid(
    items: Sequence[Request | ApiError],
    serve: Callable[[list[Request]], Awaitable[Sequence[object]]],
) -> Sequence[object]:
    answers = iter(await serve([item for item in items if not isinstance(item, ApiError)]))
    return [item if isinstance(item, ApiError) else next(answers) for item in items]


def all_unavailable(answers: Sequence[object]) -> bool:
    return bool(answers) and all(isinstance(a, ApiError) and a.status == 503 for a in answers)


def results(answers: Sequence[object]) -> object:
    """A batch's answer. If the store took none of it, the whole batch is to be retried."""
    if all_unavailable(answers):
        return answers[0]
    return {"results": [a.body if isinstance(a, ApiError) else a for a in answers]}


def validated(model: type[Request], document: object) -> Request | ApiError:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        return invalid_request(error.errors(include_input=False))


def hot_routes(dispatcher: Dispatcher) -> dict[str, Handler]:
    choose = _Route(Choose, ChooseBatch, dispatcher.choose)
    rank = _Route(Rank, RankBatch, dispatcher.rank)
    observe = _Route(Observe, ObserveBatch, dispatcher.observe)
    return {
        "/choose": choose.one,
        "/observe": observe.one,
        "/choose/batch": choose.batch,
        "/observe/batch": observe.batch,
        "/rank": rank.one,
        "/rank/batch": rank.batch,
    }


# The same routes as FastAPI declarations, which give them their place in the OpenAPI schema.
declarations = APIRouter(tags=["decisions"], dependencies=KEYED)


@declarations.post("/choose", response_model=Decision)
def choose(request: Choose) -> None:
    """Pick an arm to show."""


@declarations.post("/observe", response_model=Observation)
def observe(request: Observe) -> None:
    """Report how one decision did. Always safe to retry."""


@declarations.post("/choose/batch", response_model=Decisions)
def choose_batch(batch: ChooseBatch) -> None:
    """Many chooses, over any experiments. A failed item leaves the others counted."""


@declarations.post("/observe/batch", response_model=Observations)
def observe_batch(batch: ObserveBatch) -> None:
    """Many observes, over any experiments. A failed item leaves the others counted."""


@declarations.post("/rank", response_model=Ranked)
def rank(request: Rank) -> None:
    """Pick a list of distinct arms, best first, in an experiment with positions."""


@declarations.post("/rank/batch", response_model=Rankings)
def rank_batch(batch: RankBatch) -> None:
    """Many lists, over any experiments. A failed item leaves the others counted."""

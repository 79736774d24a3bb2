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


class Route(Generic[Request]):
    """For one request."""

    def __init__(
        self, model: type[Request], serve: Callable[[list[Request]], Awaitable[Sequence[object]]]
    ) -> None:
        self.serve = serve
        self._model, self._validate = model, model.__pydantic_validator__.validate_json

    async def __call__(self, body: bytes) -> object:
        try:
            requests = self.parse(body)
        except ValidationError as error:
            return await self._answer_invalid(body, error)
        return self.answer(await self.serve(requests))

    def parse(self, body: bytes | bytearray) -> list[Request]:
        return [self._validate(body)]

    def answer(self, answers: Sequence[object]) -> object:
        return answers[0]

    async def _answer_invalid(self, body: bytes, error: ValidationError) -> object:
        parse_json(body)  # has the better message, if the JSON is what is wrong
        return invalid_request(error.errors(include_input=False))


class BatchRoute(Route[Request]):
    def __init__(
        self, single: Route[Request], batch: type[ChooseBatch | RankBatch | ObserveBatch]
    ) -> None:
        super().__init__(single._model, single.serve)
        self._validate = batch.__pydantic_validator__.validate_json

    def parse(self, body: bytes | bytearray) -> list[Request]:
        requests: list[Request] = self._validate(body).requests
        return requests

    def answer(self, answers: Sequence[object]) -> object:
        return results(answers)

    async def _answer_invalid(self, body: bytes, error: ValidationError) -> object:
        batch = validated(AnyBatch, parse_json(body))
        if isinstance(batch, ApiError):
            return batch
        items = [validated(self._model, item) for item in batch.requests]
        return results(await serve_the_valid(items, self.serve))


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


def hot_routes(dispatcher: Dispatcher) -> dict[str, Route[Any]]:
    choose, rank = Route(Choose, dispatcher.choose), Route(Rank, dispatcher.rank)
    observe = Route(Observe, dispatcher.observe)
    return {
        "/choose": choose,
        "/observe": observe,
        "/rank": rank,
        "/choose/batch": BatchRoute(choose, ChooseBatch),
        "/observe/batch": BatchRoute(observe, ObserveBatch),
        "/rank/batch": BatchRoute(rank, RankBatch),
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

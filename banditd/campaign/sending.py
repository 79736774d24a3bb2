"""Sending rows in batches. Every request here is safe to repeat, so an outage is waited out."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import sleep
from typing import TypeVar

from banditd.terminal import fail, notify
from banditd_client import (
    ApiError,
    BanditdError,
    Choose,
    Client,
    Experiment,
    ExperimentDamaged,
    Forbidden,
    Observe,
    Unauthorized,
    UnknownExperiment,
)
from banditd_client.errors import is_outage
from simulator.inputs.spreadsheet import Row, SheetError

Request = TypeVar("Request", Choose, Observe)
Answer = TypeVar("Answer")

MOST_ROWS = 1_000
MOST_BYTES = 500_000  # two such batches are still under the agent's limit on a body
PAUSES = (0.5, 1, 2, 4, 8, 15)  # seconds, before each new try
ABOUT_EVERY_ROW = (ExperimentDamaged, Forbidden, Unauthorized, UnknownExperiment)


def settings_of(client: Client, name: str) -> Experiment:
    try:
        return client.get_experiment(name)
    except Forbidden as error:
        fail(
            f"{error}; this command reads the settings too, so it needs an admin key, or one that "
            "is in both BANDITD_APP_KEY and BANDITD_READ_KEY"
        )


def answered(
    rows: Iterable[Row],
    request_of: Callable[[Row], Request | None],
    send: Callable[[list[Request]], Sequence[Answer | ApiError]],
) -> Iterator[tuple[int, Answer | SheetError | None]]:
    """Each row's line, in order, with its answer, its refusal, or None if it asks nothing."""
    for batch in _batches(rows, request_of):
        requests = [each for _, each in batch if not isinstance(each, SheetError | None)]
        answers = iter(_through_outages(requests, send))
        for row, request in batch:
            if isinstance(request, SheetError | None):
                yield row.line, request
            else:
                answer = next(answers)
                yield row.line, row.error(str(answer)) if isinstance(answer, ApiError) else answer


def _batches(
    rows: Iterable[Row], request_of: Callable[[Row], Request | None]
) -> Iterator[list[tuple[Row, Request | SheetError | None]]]:
    batch: list[tuple[Row, Request | SheetError | None]] = []
    size = 0
    for row in rows:
        request: Request | SheetError | None
        try:
            request = request_of(row)
            sent = len(json.dumps(vars(request), default=str)) if request else 0
            if sent > MOST_BYTES:
                raise row.error(f"its fields take over {MOST_BYTES:,} bytes")
        except SheetError as error:
            request, sent = SheetError(str(error)), 0  # without the frames that it holds
        batch.append((Row(row.sheet, row.line, []), request))
        size += sent
        if len(batch) == MOST_ROWS or size > MOST_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _through_outages(
    requests: list[Request], send: Callable[[list[Request]], Sequence[Answer | ApiError]]
) -> list[Answer | ApiError]:
    answers: dict[int, Answer | ApiError] = {}
    pauses = iter(PAUSES)
    while waiting := [place for place in range(len(requests)) if place not in answers]:
        fault: BanditdError | None = None
        try:
            results = send([requests[place] for place in waiting])
        except BanditdError as error:
            fault = error
        else:
            for place, result in zip(waiting, results, strict=True):
                if isinstance(result, ApiError) and (
                    isinstance(result, ABOUT_EVERY_ROW) or is_outage(result)
                ):
                    fault = result
                else:
                    answers[place] = result
        if fault:
            may_pass = is_outage(fault) and not isinstance(fault, ABOUT_EVERY_ROW)
            if not may_pass or (pause := next(pauses, None)) is None:
                raise fault
            notify(f"{fault}; trying again in {pause:g} s")
            sleep(pause)
    return [answers[place] for place in range(len(requests))]

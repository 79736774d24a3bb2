"""An experiment's lessons and the checkpoint of its model: a typed method for each script."""

import secrets
from typing import Any, NamedTuple

from agent.model.view import View
from agent.store.context_checks import PIECE_BYTES
from agent.store.experiment import ExperimentStore
from agent.store.redis.pipe import Argument

PIECES_AT_ONCE = 16  # decisions share the connection
NO_NEWS = b"-"  # of which categories are crowded


class Page(NamedTuple):
    text: bytes  # lessons, joined by commas
    mark: bytes  # the last of them, or the one before if there are none
    total: int  # how many there have ever been
    is_taught: bool  # no silence is left that was to become trials
    checkpoint: int  # the lessons that it sums up
    pieces: int  # the checkpoint's
    may_save: bool  # what it sums up has been dropped
    is_overdue: bool  # a lesson after it is past its window or erased, and its context should go
    crowded: bytes


class LessonStore:
    def __init__(self, stored: ExperimentStore) -> None:
        self._stored = stored

    async def view(self) -> View:
        async with self._stored.link.in_time():
            return await self._stored.read()

    async def after(
        self, view: View, count: int, mark: bytes, crowded: bytes, made_by: bytes
    ) -> tuple[View, Page | int | None]:
        """None if the view's settings are old. If the lessons do not follow on from these, how many
        the checkpoint sums up."""
        async with self._stored.link.in_time():
            status, result, view = await self._stored.learn(view, count, mark, crowded, made_by)
        return view, None if status == b"stale" else Page(*result) if status == b"ok" else result

    async def checkpoint(self) -> bytes:
        token, pieces = b"", list[bytes]()
        while True:
            first = len(pieces) + 1
            _, head, some = await self._run("read_model", first, first + PIECES_AT_ONCE - 1)
            if pieces and head != token:  # a newer one has taken its place
                pieces = []
                continue
            token, pieces = head, pieces + some
            if len(some) < PIECES_AT_ONCE:
                return b"".join(pieces)

    async def claim(self) -> str | None:
        """A token to save a checkpoint with, unless another worker is at it."""
        token = secrets.token_hex(8)
        return token if (await self._run("save_model", token, 0, "", ""))[0] == b"ok" else None

    async def save(self, token: str, checkpoint: bytes, count: int, mark: bytes) -> None:
        pieces = [
            checkpoint[at : at + PIECE_BYTES] for at in range(0, len(checkpoint), PIECE_BYTES)
        ]
        for at in range(0, len(pieces), PIECES_AT_ONCE):
            end = (count, mark) if at + PIECES_AT_ONCE >= len(pieces) else ("", "")
            some = pieces[at : at + PIECES_AT_ONCE]
            if (await self._run("save_model", token, at + 1, *end, *some))[0] != b"ok":
                return

    async def _run(self, script: str, *arguments: Argument) -> list[Any]:
        async with self._stored.link.in_time():
            return await self._stored.run(script, *arguments)

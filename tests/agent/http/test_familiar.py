"""A request with a familiar head skips the parser, and its client cannot tell."""

import asyncio
import random
from unittest.mock import Mock

import pytest
import uvicorn
import uvloop
from uvicorn.server import ServerState

from agent.http import familiar
from agent.http.access import Access
from agent.http.connection import STALL_SECONDS, Connection
from agent.http.familiar import FamiliarConnection
from agent.http.front import Front
from agent.model.errors import ApiError

KEY = b"x-api-key: secret\r\n"


def post(name, headers=KEY, version=b"1.1", field=b"experiment"):
    body = b'{"%b":"%b"}' % (field, name)
    head = b"POST /choose HTTP/%b\r\n%bcontent-length: %d" % (version, headers, len(body))
    return head + b"\r\n\r\n" + body


class Wire:
    """A connection to a worker that answers when it is told to. The experiment x is unknown."""

    def __init__(self, kind, front=None):
        self.asked, self.pending, self.written, self.is_closed = [], [], b"", False
        keys = {"admin_keys": ["secret"], "app_keys": [], "read_keys": []}
        access = Access(**keys, origins=[], proxy_signs=Mock())
        self.front = front or Front(access, Mock(choose=self._choose), Mock(), Mock())
        state = ServerState()
        state.default_headers = [(b"date", b"today")]
        transport = Mock(write=self._write, close=self._close, abort=self._close)
        transport.configure_mock(is_closing=lambda: self.is_closed, get_write_buffer_size=lambda: 0)
        transport.get_extra_info.return_value = None
        options = {"log_config": None, "ws": "none", "proxy_headers": False}
        self.connection = kind(
            uvicorn.Config(self.front, **options, timeout_keep_alive=40), state, {}
        )
        self.connection.connection_made(transport)

    def _choose(self, requests):
        self.asked.append(name := requests[0].experiment)
        answer = ApiError("unknown_experiment", "no") if name == "x" else {"for": name}
        self.pending.append((asyncio.get_running_loop().create_future(), answer))
        return self.pending[-1][0]

    def _write(self, data):
        self.written += data

    def _close(self):
        self.is_closed = True

    async def do(self, step):
        if step == "answer":
            for future, answer in [self.pending.pop()] if self.pending else []:
                future.set_result([answer])
        elif self.is_closed:
            return
        elif isinstance(step, bytes):
            self.connection.data_received(step)
        elif step == "leave":
            self.is_closed = True
            self.connection.connection_lost(None)
        elif step == "retire":
            self.connection.retire(0)
        else:
            getattr(self.connection, step)()
        for _ in range(8):
            await asyncio.sleep(0)

    async def exchange(self, *requests):
        for request in requests:
            await self.do(request)
            await self.do("answer")


USUAL = post(b"a")
HEAD, BODY = USUAL.split(b"\r\n\r\n")
SENT = [
    *([post(name)] for name in (b"b", b"x", b"longer")),
    [post(b"a", field=b"expariment")],
    [post(b"a", b"x-api-key: sacred\r\n")],
    [post(b"a", KEY + b"origin: https://other.example\r\n")],
    [post(b"a", KEY + b"connection: upgrade\r\nupgrade: h2c\r\n")],
    [USUAL + post(b"b")],
    [USUAL + USUAL[:9], "answer", USUAL[9:]],
    [USUAL[:-3], USUAL[-3:]],
    [HEAD + b"\r\n\r\n", BODY],
    [b"\r\n" + USUAL],
    [b"\r\n\r\n" + USUAL],
    ["tick"],
    ["pause_writing", "answer", "resume_writing"],
]
LAST = [
    ["leave"],
    ["retire"],
    [post(b"a", KEY + b"connection: close\r\n")],
    [post(b"a", version=b"1.0")],
    ["answer", USUAL + b"\r\n", "answer", USUAL + b"  "],
    [b"POST /cho", "answer", USUAL],
    [b"nonsense\r\n\r\n" + BODY],
]


@pytest.mark.parametrize("last", LAST, ids=range(len(LAST)))
def test_a_client_gets_just_what_it_would_if_all_were_parsed(last):
    async def run(kind, steps):
        wire, seen = Wire(kind), []
        for step in steps:
            await wire.do(step)
            seen.append((wire.asked[:], wire.written, wire.is_closed))
        while wire.pending:
            await wire.do("answer")
        return seen

    async def compare(chance):
        steps = [USUAL, "answer"] * 3
        for some in [*chance.choices(SENT, k=6), last]:
            steps += [*chance.choice([[], [USUAL]]), *some, *["answer"] * chance.randrange(5)]
        steps += [USUAL, "answer"] * 2
        assert await run(FamiliarConnection, steps) == await run(Connection, steps)

    for seed in range(25):
        uvloop.run(compare(random.Random(seed)))


def test_a_head_is_parsed_no_more_once_any_connection_has_shown_it():
    async def run():
        first = Wire(FamiliarConnection)
        await first.exchange(USUAL, USUAL)
        second = Wire(FamiliarConnection, first.front)
        second.pending = first.pending
        await second.exchange(USUAL)
        second.connection.parser = None
        await second.exchange(post(b"b"), post(b"c"))
        assert second.written.count(b" 200 ") == 3
        assert second.written.endswith(b'{"for":"c"}')

    uvloop.run(run())


@pytest.mark.parametrize(
    "odd",
    [
        post(b"a", b""),
        post(b"a", KEY + b"cookie: %b\r\n" % (b"c" * familiar.LONGEST_KEPT)),
        post(b"a", KEY + b"connection: close\r\n"),
        b"nonsense\r\n\r\n" + BODY,
    ],
    ids=["no key", "long", "the last", "not HTTP"],
)
def test_only_the_head_of_a_usual_request_is_kept(odd):
    async def run():
        wire = Wire(FamiliarConnection)
        await wire.exchange(USUAL, USUAL, odd)
        assert list(wire.front.direct.heads) == [HEAD]

    uvloop.run(run())


def test_only_so_many_heads_are_kept(monkeypatch):
    monkeypatch.setattr(familiar, "MOST_HEADS", 4)

    async def run():
        wire, sizes = Wire(FamiliarConnection), []
        for trace in range(10):
            await wire.exchange(post(b"a", KEY + b"trace: %d\r\n" % trace))
            sizes.append(len(wire.front.direct.heads))
        assert max(sizes) == 4

    uvloop.run(run())


@pytest.mark.parametrize("is_answered_in_time", [False, True])
def test_a_busy_connection_is_neither_idle_nor_stalled(is_answered_in_time):
    async def run():
        wire = Wire(FamiliarConnection)
        for _ in range(2 * STALL_SECONDS):
            steps = ["answer", "tick"] if is_answered_in_time else ["tick", "answer"]
            for step in (USUAL, *steps):
                await wire.do(step)
        assert not wire.is_closed
        for _ in range(41):
            await wire.do("tick")
        assert wire.is_closed

    uvloop.run(run())

"""Queues and bodies under more load than a worker has room or time for."""

import asyncio
from types import SimpleNamespace

import pytest

from agent.decisions import group_commit
from agent.decisions.deadlines import Deadlines
from agent.decisions.group_commit import GroupCommit
from agent.http.body import MIB, MOST_ARRIVING
from agent.model.capacity import Capacity
from agent.model.errors import store_unavailable
from agent.store.redis.link import Link
from tests.agent.rig import refusal

OVERLOADED = (503, "overloaded")


def test_a_busy_experiment_is_refused_while_a_quiet_one_is_served(redis_rig):
    rig = redis_rig
    rig.create("busy")
    rig.create("quiet")
    rig.dispatcher.room.free = 4000
    batch = {"requests": [{"experiment": "busy"}] * 500}
    *busy, quiet = rig.together(
        [rig.send("POST", "/choose/batch", batch) for _ in range(12)]
        + [rig.send("POST", "/choose", {"experiment": "quiet"})]
    )
    assert [response.status_code for response in [quiet, *busy[:4]]] == [200] * 5
    for response in busy[4:]:
        assert refusal(response) == OVERLOADED
        assert response.headers["retry-after"] == "1"
    assert rig.totals("busy")["decisions"] == 2000
    assert rig.dispatcher.room.free == 4000


@pytest.mark.parametrize(
    ("first_fails", "share", "second_hangs", "expected"),
    [
        (False, 0.7, False, "served"),
        (False, 0.9, False, "overloaded"),
        (False, 0.7, True, "overloaded"),
        (False, 0.1, True, "store_unavailable"),
        (True, 0.7, False, "served"),
        (True, 0.7, True, "store_unavailable"),
        (True, 0.9, False, "store_unavailable"),
    ],
)
def test_running_out_of_time_is_blamed_on_its_cause(
    monkeypatch, first_fails, share, second_hangs, expected
):
    """The first group takes `share` of the time of the request that waits behind it."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(group_commit, "time", clock)
    link, room = Link(None), Capacity(10_000)
    link.patience = 0.05

    async def commit(group, seconds):
        if group[0] == "first":
            clock.now += share * link.patience
            if first_fails:
                raise store_unavailable("Redis is away")
        elif second_hangs:
            await asyncio.Future()
        return ["served"] * len(group)

    async def second():
        queue = GroupCommit(commit, link, room, Deadlines(), lambda: None)
        queue.submit(["first"] * 1000)
        return await queue.submit(["second"])

    (answer,) = asyncio.run(second())
    assert getattr(answer, "code", answer) == expected
    assert room.free == 10_000


def test_unfinished_bodies_are_bounded_and_leave_room_for_small_ones(redis_rig):
    rig = redis_rig
    rig.create()
    rig.store.link.patience = 60  # the small one waits while the large ones are parsed
    finish = asyncio.Event()

    async def large():
        yield b"[]".ljust(15 * MIB)
        await finish.wait()

    async def small():
        yield b'{"experiment": '
        yield b'"test"}'
        finish.set()

    uploads = [rig.send("POST", "/experiments", content=large()) for _ in range(5)]
    *answers, choice = rig.together([*uploads, rig.send("POST", "/choose", content=small())])
    assert list(map(refusal, answers)) == [(422, "invalid_request")] * 3 + [OVERLOADED] * 2
    assert choice.status_code == 200
    assert rig.app._room.free == MOST_ARRIVING

"""One experiment's maths is bounded and yields to the others, and so does reading."""

import threading
import time

import pytest

from agent.decisions import pacing
from agent.store.formats import decode
from policies.rules.thompson import Thompson
from tests.agent.rig import NAME, body

ARMS = [f"arm-{number}" for number in range(200)]
HEAVY = {
    "eligible": ({}, lambda n: {"eligible": ARMS[: n % 100] + ARMS[n % 100 + 1 : 110 + n // 100]}),
    "seed": ({"seed": 1}, lambda n: {}),
}


@pytest.fixture
def draws(monkeypatch):
    """Thompson sampling that takes 10 ms a time among many arms, and says when it has."""
    calls = []

    def slowed(real):
        def slow(self, evidence, *rest):
            if evidence.arms > 100:
                calls.append(threading.current_thread())
                time.sleep(0.01)
            return real(self, evidence, *rest)

        return slow

    for method in ("probabilities", "draw"):
        monkeypatch.setattr(Thompson, method, slowed(getattr(Thompson, method)))
    return calls


@pytest.mark.parametrize("cause", HEAVY)
def test_what_there_is_no_time_for_is_refused_by_name_and_dropped(redis_rig, draws, cause):
    rig, (settings, fields) = redis_rig, HEAVY[cause]
    rig.create(arms=ARMS, policy="thompson", **settings)
    rig.create("wide", [str(number) for number in range(pacing.ARMS_ON_THE_SPOT + 1)])
    rig.create("small")
    draws.clear()
    batch = {"requests": [{"experiment": NAME, **fields(n)} for n in range(500)]}

    async def neighbour(name):
        while len(draws) < 3:
            await rig.send("GET", "/readyz")
        answer = await rig.send("POST", "/choose", {"experiment": name})
        return answer.status_code, len(draws)

    heavy, *others = rig.together(
        [rig.send("POST", "/choose/batch", batch), neighbour("small"), neighbour("wide")]
    )
    results, made = body(heavy)["results"], len(draws)
    served = [each for each in results if "error" not in each]
    assert 0 < len(served) < 500
    assert results[: len(served)] == served
    for each in results[len(served) :]:
        assert each["error"] == {"code": "overloaded", "message": pacing.TOO_MUCH}
    assert all(status == 200 and drawn < made for status, drawn in others)
    assert threading.main_thread() not in draws
    pacing._MATHS.submit(int).result()
    assert len(draws) == made
    assert rig.totals()["decisions"] == len(served)


def test_slices_do_not_change_a_seed_s_arms(redis_rig, monkeypatch):
    rig = redis_rig
    for name in ("whole", "sliced"):
        rig.create(name, list("abc"), policy="thompson", seed=5, warm_start=True)
    whole = [each["arm"] for each in rig.choose_many(80, "whole")]
    monkeypatch.setattr(pacing, "ARMS_ON_THE_SPOT", 0)
    monkeypatch.setattr(pacing, "SLICE_SECONDS", 0)
    assert [each["arm"] for each in rig.choose_many(80, "sliced")] == whole


def test_a_list_of_large_experiments_lets_a_choose_in(redis_rig, monkeypatch):
    rig, parsed = redis_rig, []
    for number in range(20):
        rig.create(f"large-{number}", ARMS)
    rig.create()
    restarted = rig.worker()
    restarted.choose()

    def spy(text):
        parsed.append(threading.current_thread())
        return decode(text)

    async def choose():
        while not parsed:
            await restarted.send("GET", "/readyz")
        return (await restarted.send("POST", "/choose", {"experiment": NAME})).status_code, len(
            parsed
        )

    monkeypatch.setattr("agent.store.formats.decode", spy)
    listed, (status, done) = rig.together([restarted.send("GET", "/experiments"), choose()])
    assert len(body(listed)["experiments"]) == 21
    assert (status, done < 20) == (200, True)
    assert threading.main_thread() not in parsed
    assert list(restarted.store.remembered) == [NAME]

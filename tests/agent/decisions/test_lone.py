"""A quiet experiment's requests go with no task, and must be answered as they would be with one."""

import asyncio
import random
from collections import Counter
from urllib.parse import urlsplit

import pytest

from agent.decisions import sampler
from agent.decisions.group_commit import GroupCommit
from agent.decisions.lane import Lane
from agent.decisions.lone import LoneChoose, LoneObserve
from agent.decisions.pacing import ARMS_ON_THE_SPOT
from agent.decisions.units import Dominance
from agent.model.view import View
from agent.store.experiment import ExperimentStore
from agent.store.scripts import SCRIPTS
from tests.agent.rig import COUNTS, NAME, body, outcome, refusal, report
from tests.proxy import LONE_DONE, Proxy


@pytest.fixture
def ways(monkeypatch):
    """Counts how each request that was started alone came to its end."""
    ended = Counter()

    def count(kind, method):
        real = getattr(kind, method)

        def counted(*arguments):
            found = real(*arguments)
            ended[kind.__name__, method] += found is not None
            return found

        monkeypatch.setattr(kind, method, counted)

    for kind in (LoneChoose, LoneObserve):
        count(kind, "answer")
        count(kind, "resume")
    return ended


def warmed(rig, name=NAME, **settings):
    """Both queues have had a lone request. The result is a decision that is still open."""
    rig.create(name, **settings)
    rig.advance(1)
    rig.observe(rig.choose(name))
    return rig.choose(name)


def story(rig, name, settings):
    """Every answer to a seeded run of all sorts of requests, less what differs by the clock."""
    chance, told, made = random.Random(1), [], []
    sampler._UNSEEDED.seed(1)
    rig.create(name, "abc", **settings)
    rig.advance(1)
    other, changes = rig.worker(), {100: "b", 110: None}
    for step in range(260):
        worker = other if chance.random() < 0.1 else rig
        if step in changes:
            other.update(name, pinned=changes[step])
        if step in (150, 170):
            other.update(name, arms=[{"name": "a", "active": step == 170}])
        if step == 240:
            other.update(name, finished="c")
        if not made or chance.random() < 0.5:
            extras = [{"eligible": ["b", "c"]}, {"unit": f"u{step}"}, {"context": {"x": 1}}]
            extra = chance.choice(extras) if chance.random() < 0.15 else {}
            answer = worker.post("/choose", {"experiment": name, **extra}).json()
            made += [answer] * ("error" not in answer)
        else:
            extras = [{"arm": "b"}, {"event_id": f"e{step % 3}"}, {"guardrail": "none"}]
            extra = chance.choice(extras) if chance.random() < 0.15 else {}
            reward = chance.choice([0, 0, 1, 1, True, None, 0.5])
            answer = worker.post(
                "/observe", report(chance.choice(made[-4:]), reward, **extra)
            ).json()
        varying = ("decision_id", "expires_at", "experiment")
        told.append({field: answer[field] for field in answer if field not in varying})
    state = rig.state(name)
    return told, [[arm[count] for count in COUNTS] for arm in state["arms"]], state["verdict"]


@pytest.mark.parametrize(
    "settings",
    [{}, {"policy": "thompson", "min_share": 0.1}, {"policy": "ucb1"}, {"warm_start": True}],
    ids=str,
)
def test_it_answers_and_counts_as_a_task_would(redis_rig, ways, monkeypatch, settings):
    short = story(redis_rig, "short", settings)
    assert ways["LoneObserve", "answer"] > 10
    assert ways["LoneObserve", "resume"] > 10
    assert ways["LoneChoose", "answer"] > 20
    assert ways["LoneChoose", "resume"] > 2
    monkeypatch.setattr(ExperimentStore, "start", lambda *_: None)
    # One that is not sent must not use up a draw, or the two runs would part.
    monkeypatch.setattr("agent.decisions.lone.free_pick", lambda _: None)
    assert story(redis_rig, "long", settings) == short


def test_a_quiet_experiment_needs_no_task_until_requests_come_together(redis_rig, monkeypatch):
    rig, tasks, drain = redis_rig, [], GroupCommit._drain
    decision = warmed(rig)
    monkeypatch.setattr(GroupCommit, "_drain", lambda queue: tasks.append(queue) or drain(queue))
    monkeypatch.setattr("agent.decisions.deadlines.SOON_SECONDS", 60)
    rig.observe(decision)
    rig.observe(rig.choose(), 0)
    assert tasks == []

    calls = [rig.send("POST", "/choose", {"experiment": NAME}) for _ in range(5)]
    decisions = list(map(body, rig.together(calls)))
    calls = [rig.send("POST", "/observe", report(each)) for each in decisions * 2]
    statuses = [outcome(answer.json()) for answer in rig.together(calls)]
    assert statuses == ["recorded"] * 5 + ["duplicate"] * 5
    assert len(tasks) == 2
    assert rig.totals() == {"decisions": 8, "successes": 7, "failures": 1}


@pytest.mark.parametrize("path", ["/choose", "/observe"])
def test_a_store_that_never_answers_is_given_up_on(redis_rig, ways, monkeypatch, path):
    decision = warmed(redis_rig)
    link = redis_rig.store.link
    request = report(decision) if path == "/observe" else {"experiment": NAME}
    with monkeypatch.context() as patch:
        patch.setattr(link, "patience", 0.2)
        patch.setattr(link, "_send", lambda *_: asyncio.Future())
        assert refusal(redis_rig.post(path, request)) == (503, "store_unavailable")
    assert ways["LoneChoose", "resume"] + ways["LoneObserve", "resume"] == 1
    assert redis_rig.observe(decision)["status"] == "recorded"


def test_a_lost_reply_is_made_good_by_the_same_call(redis_rig, redis_url, ways):
    with Proxy(urlsplit(redis_url).port) as proxy:
        redis_rig.redis.script_load(SCRIPTS["lone"].plain.text)
        worker = redis_rig.worker(redis_url=f"redis://127.0.0.1:{proxy.port}/0")
        worker.create()
        worker.observe(worker.choose())
        proxy.drop(SCRIPTS["lone"].plain.sha, LONE_DONE)
        decision = worker.choose()
        proxy.drop(SCRIPTS["lone"].plain.sha, LONE_DONE)
        assert worker.observe(decision)["status"] == "duplicate"
    assert ways["LoneChoose", "resume"] == ways["LoneObserve", "resume"] == 1
    assert redis_rig.totals() == {"decisions": 2, "successes": 2}


def test_an_experiment_that_is_gone_is_said_to_be(redis_rig, ways):
    for path, expected in (("/choose", "unknown_experiment"), ("/observe", "unknown_decision")):
        decision = warmed(redis_rig)
        assert redis_rig.worker().delete(f"/experiments/{NAME}").status_code == 204
        request = report(decision) if path == "/observe" else {"experiment": NAME}
        assert refusal(redis_rig.post(path, request)) == (404, expected)
        assert redis_rig.dispatcher.queues == {}
    assert ways["LoneChoose", "resume"] == ways["LoneObserve", "resume"] == 1


@pytest.mark.parametrize("key", ["counts", "record"])
def test_damage_that_shows_in_a_reply_is_reported(redis_rig, ways, key):
    decision = warmed(redis_rig)
    redis_rig.redis.delete(*redis_rig.keys(f"*:{key}"))
    redis_rig.advance(1)
    answer = redis_rig.post("/observe", report(decision))
    assert answer.status_code == 503
    assert key in answer.json()["error"]["message"]
    assert ways["LoneObserve", "resume"] == 1


def test_a_failure_in_one_experiment_leaves_the_rest_of_a_batch_served(redis_rig, monkeypatch):
    for name in ("good", "bad"):
        warmed(redis_rig, name)
    real = View.propensities

    def failing(view, arms):
        return 1 / 0 if view.experiment.name == "bad" else real(view, arms)

    monkeypatch.setattr(View, "propensities", failing)
    batch = {"requests": [{"experiment": "good"}, {"experiment": "bad"}]}
    good, bad = body(redis_rig.post("/choose/batch", batch))["results"]
    assert (good["experiment"], outcome(bad)) == ("good", "internal_error")


def test_each_choose_is_sampled_once_for_a_dominant_unit(redis_rig, ways, monkeypatch):
    decision, other, seen = warmed(redis_rig), redis_rig.worker(), []
    monkeypatch.setattr(Dominance, "see", lambda _, chooses, units: seen.append(chooses))
    for _ in range(5):
        other.observe(decision)  # which leaves the first worker's view stale
        decision = redis_rig.choose()
        redis_rig.choose()
    assert ways["LoneChoose", "resume"] >= 5
    assert sum(seen) == 10


def test_a_lane_that_is_another_workers_is_left(redis_rig, ways, monkeypatch):
    lanes, make = [], Lane.__init__
    monkeypatch.setattr(
        Lane, "__init__", lambda lane, cohort: make(lane, cohort) or lanes.append(lane)
    )
    warmed(redis_rig)
    taken, other = lanes[-1], redis_rig.worker()
    other.choose()
    lanes[-1].id, lanes[-1].next, made = taken.id, taken.next - 2, len(lanes)
    assert other.observe(other.choose())["status"] == "recorded"
    assert (ways["LoneChoose", "resume"], len(lanes)) == (1, made + 1)


def test_many_arms_are_never_weighed_on_the_spot(redis_rig, ways):
    redis_rig.create(arms=[f"arm{number}" for number in range(ARMS_ON_THE_SPOT + 1)])
    for fields in ({"eligible": ["arm0", "arm1"]}, {}, {}):
        redis_rig.choose(**fields)
    assert ways["LoneChoose", "answer"] + ways["LoneChoose", "resume"] == 0

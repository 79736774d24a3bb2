"""lone.lua is held to the general scripts: from the same store, both must leave the same store."""

import asyncio
import random
from collections import Counter

import pytest

from agent.store.experiment import ExperimentStore
from agent.store.lone import UNFIT, UNUSUAL, Lone, in_full
from agent.store.redis.joining import joined, parted
from agent.store.scripts import SHARED, Scripts
from tests.agent.rig import NAME, OneServer, Rig, body, outcome, report
from tests.processes import RedisProcess

# The time stands still, so that two runs can be compared. No key expires, as it is far ahead.
CLOCK, START = "now", 4_000_000_000_000
STOPPED_CLOCK = f"""{SHARED}
return {{ now = redis.call('GET', '{CLOCK}') + 0, for_expiry = function(moment) return moment end }}
"""
# What each key holds and when it expires.
READ_ALL = """
local found, reads = {}, { string = { 'GET' }, hash = { 'HGETALL' }, list = { 'LRANGE', 0, -1 } }
reads.zset = { 'ZRANGE', 0, -1, 'WITHSCORES' }
for _, key in ipairs(redis.call('KEYS', '*')) do
  local read = reads[redis.call('TYPE', key).ok]
  local value = redis.call(read[1], key, unpack(read, 2))
  local ends = redis.call('PEXPIRETIME', key)
  if string.find(key, ':due$') then ends = ends > 0 end -- which alone goes by the real clock
  found[#found + 1] = { key, read[1], value, ends }
end
return found"""
COPY_ALL = """
redis.call('SELECT', ARGV[2]) redis.call('FLUSHDB') redis.call('SELECT', ARGV[1])
for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', ARGV[2]) end"""


@pytest.fixture(scope="module")
def own_redis():
    with RedisProcess() as store:
        yield store.url


@pytest.fixture
def rig(own_redis):
    with Rig(OneServer(own_redis)) as rig:
        rig.redis.flushall()
        rig.redis.set(CLOCK, START)
        rig.scripts = rig.store._scripts = Scripts()
        rig.scripts.use_clock(STOPPED_CLOCK)
        rig.advance = lambda seconds: rig.redis.incrby(CLOCK, round(1000 * seconds))
        yield rig


def contents(redis):
    return {
        key: (dict(zip(value[::2], value[1::2], strict=True)) if how == b"HGETALL" else value, goes)
        for key, how, value, goes in redis.eval(READ_ALL, 0)
    }


@pytest.fixture
def replies(rig, monkeypatch):
    """Every call that lone.lua takes is run both ways. This counts what it said."""
    said, write = Counter(), ExperimentStore._write

    async def both_ways(stored, view, script, arguments, lone=None):
        if lone:
            rig.redis.eval(COPY_ALL, 0, 0, 1)
            expected = contents(rig.redis)
            (short,) = await stored.run("lone", lone)
            left = contents(rig.redis)
            rig.redis.eval(COPY_ALL, 0, 1, 0)
            if short not in (UNUSUAL, UNFIT):
                full = in_full(short, view.snapshot.revision, is_choose=script == "choose")
                general = await stored.run(script, *view.guard, *arguments)
                assert full == general
                short, expected = full[0], contents(rig.redis)
                rig.redis.eval(COPY_ALL, 0, 1, 0)
            assert left == expected
            said[script, short.decode()] += 1
        return await write(stored, view, script, arguments, lone)

    monkeypatch.setattr(ExperimentStore, "_write", both_ways)
    monkeypatch.setattr(ExperimentStore, "start", lambda *_: None)  # so that all come through it
    return said


@pytest.mark.parametrize(
    ("rate", "settings"),
    [
        (0.3, {"log_size": 20, "history_size": 4, "window_seconds": 3000}),
        (0.85, {"log_size": 0, "policy": "thompson"}),
    ],
    ids=["short log and history", "mostly successes"],
)
def test_it_leaves_and_answers_what_the_general_scripts_would(rig, replies, rate, settings):
    chance, waiting = random.Random(1), []
    rig.create(arms="abc", **settings)
    workers = [rig, rig.worker()]
    for step in range(270):
        worker = chance.choice(workers)
        rig.advance(chance.choices([0, 0.3, 2, 70, 4000], [5, 10, 5, 1, step > 250])[0])
        if step in (100, 200):  # enough are open for the end of a silence to be noted
            waiting += worker.choose_many(12)
            rig.advance(100)
        if step == 205:  # the verdict's stage ends while some are open
            rig.update(arms=[{"name": "c", "active": False}])
        if len(waiting) < chance.choice([1, 1, 14]):
            waiting.append(worker.choose())
        else:
            decision = chance.choice(waiting)
            if chance.random() < 0.95:
                waiting.remove(decision)
            reward = None if chance.random() < 0.05 else int(chance.random() < rate)
            answer = worker.post("/observe", report(decision, reward))
            assert answer.status_code < 500  # which a failed comparison would be
        if step % 50 == 0:
            rig.advance(1)  # as the watcher leaves it listed until then
            rig.redis.delete(*rig.keys("*:due") or ["none"])

    assert min(replies["choose", "ok"], replies["observe", "ok"]) > 64
    assert replies["choose", "stale"] > 10
    assert replies["observe", "unusual"] > 5


@pytest.mark.parametrize("sticky_seconds", [60, pytest.param(900, marks=pytest.mark.long)])
def test_it_agrees_with_them_while_units_are_moved_and_freed(rig, replies, sticky_seconds):
    chance, waiting = random.Random(1), []
    rig.create(arms="abc", window_seconds=600, sticky_seconds=sticky_seconds, log_size=5)
    workers = [rig, rig.worker()]
    for step in range(300):
        worker = chance.choice(workers)
        rig.advance(chance.choices([0, 0.3, 2, 70], [4, 10, 6, 1])[0])
        if step % 40 == 39:
            paused = {"name": "c", "active": chance.random() < 0.5}
            rig.update(log_size=chance.choice([0, 2, 30]), arms=[paused])
        if not waiting or chance.random() < 0.5:
            fields = {"unit": f"u{chance.randrange(40)}"} if chance.random() < 0.6 else {}
            if fields and chance.random() < 0.1:
                fields["previous_unit"] = f"u{chance.randrange(40)}"
            if chance.random() < 0.2:
                fields["eligible"] = chance.sample("ab", 1)
            waiting.append(worker.choose(**fields))
        else:
            decision = waiting.pop(chance.randrange(len(waiting)))
            answer = worker.post("/observe", report(decision, int(chance.random() < 0.3)))
            assert answer.status_code < 500

    assert min(replies["choose", "ok"], replies["observe", "ok"], replies["observe", "unusual"]) > 9


def run_joined(rig, script, calls):
    """Each call is an experiment's store and its arguments. Gives a reply for each."""
    sha = rig.redis.script_load(rig.scripts[script].plain.text)
    commands = [("EVALSHA", sha, 1, stored._key, *arguments) for stored, arguments in calls]
    return parted(rig.redis.execute_command(*joined(commands)), len(calls)) if calls else []


def traces(keys, stored):
    """What only `steps.reopen` leads to, by the kind of work."""

    def fields(suffix):
        return keys.get((stored._key.removesuffix("state") + suffix).encode(), [{}])[0]

    return {
        "recent point": fields("recent"),
        "thinning": fields("state").get(b"history_spacing"),
        "failures stage": fields("failures").get(b"stage"),
    }


@pytest.fixture
def shared_work(rig, monkeypatch):
    """Calls that lone.lua takes in one turn of the loop are joined, and run both ways.

    This has the most experiments for which one call did each kind of rare work.
    """
    most, gathered, write = Counter(), [], ExperimentStore._write

    def compare(script, calls):
        rig.redis.eval(COPY_ALL, 0, 0, 1)
        before = contents(rig.redis)
        shorts = run_joined(rig, "lone", [(stored, [lone]) for stored, _, _, lone in calls])
        left = contents(rig.redis)
        rig.redis.eval(COPY_ALL, 0, 1, 0)
        taken, said, work = [], [], Counter()
        for (stored, view, arguments, _), short in zip(calls, shorts, strict=True):
            if short not in (UNUSUAL, UNFIT):
                taken.append((stored, [*view.guard, *arguments]))
                said.append(in_full(short, view.snapshot.revision, is_choose=script == "choose"))
                old, new = traces(before, stored), traces(left, stored)
                work.update((script, kind) for kind in new if new[kind] != old[kind])
        assert said == run_joined(rig, script, taken)
        assert left == contents(rig.redis)
        rig.redis.eval(COPY_ALL, 0, 1, 0)
        most.update(work - most)

    async def both_ways(stored, view, script, arguments, lone=None):
        if lone:
            gathered.append((stored, view, arguments, lone))
            await asyncio.sleep(0)
            calls, gathered[:] = gathered[:], []
            if calls:
                compare(script, calls)
        return await write(stored, view, script, arguments, lone)

    monkeypatch.setattr(ExperimentStore, "_write", both_ways)
    monkeypatch.setattr(ExperimentStore, "start", lambda *_: None)
    return most


def test_it_agrees_with_them_in_a_call_for_several_experiments(rig, shared_work):
    def send(route, requests):
        chance.shuffle(requests)  # so that any of them may be the first to need its state
        worker = chance.choices(workers, [4, 1])[0]
        results = body(worker.post(f"/{route}/batch", {"requests": requests}))["results"]
        assert not any("error" in each for each in results)  # as a failed comparison would be
        return results

    chance, workers = random.Random(1), [rig, rig.worker()]
    arms = {"two": "ab", "three": "abc", "four": "abcd", "five": "abcde"}
    for name, own in arms.items():
        rig.create(name, own, history_size=4, log_size=3 * len(own))
        rig.advance(0.1)
    for name in arms:  # each is then a few calls from a point, and has mostly successes
        made = rig.choose_many(120, name)
        rig.observe_many(made[:110], 1)
        rig.observe_many(made[110:], 0)
    for step in range(48):
        if step == 24:  # a new stage of the verdict, for all but one
            for name in list(arms)[1:]:
                rig.update(name, arms=[{"name": "b", "active": False}])
        rig.advance(chance.choice([0.3, 2, 9]))
        made = send("choose", [{"experiment": name} for name in arms])
        rig.advance(chance.choice([0, 0.3, 2, 9]))
        send("observe", [report(each, int(chance.random() < 0.8)) for each in made])

    assert {kind for kind, experiments in shared_work.items() if experiments > 1} == {
        ("choose", "recent point"),
        ("choose", "thinning"),
        ("observe", "recent point"),
        ("observe", "thinning"),
        ("observe", "failures stage"),
    }


def test_it_serves_an_experiment_with_units_but_not_a_unit_that_was_moved(rig, replies):
    rig.create()
    rig.advance(1)
    stayed, first = rig.choose(unit="stays"), rig.choose(unit="moves", eligible=["a"])
    moved = rig.choose(unit="moves", eligible=["b"])
    assert [outcome(rig.observe(each)) for each in (stayed, moved, first)] == ["recorded"] * 3
    assert replies == {("observe", "ok"): 1, ("observe", "unusual"): 2}


def test_it_is_given_up_while_a_former_holdout_has_a_lift(rig, replies):
    rig.create(holdout=0.1)
    rig.update(holdout=0)
    rig.advance(1)
    assert [outcome(rig.observe(each)) for each in rig.choose_many(3)] == ["recorded"] * 3
    assert replies == {("observe", "unfit"): 1}


def test_a_decision_may_be_older_than_a_log_that_has_grown(rig, replies):
    rig.create(log_size=2)
    rig.advance(1)
    oldest, *_ = rig.choose_many(5)
    rig.update(log_size=100)
    assert outcome(rig.observe(oldest)) == "recorded"
    assert replies == {("observe", "ok"): 1}


def test_what_follows_a_look_in_the_same_second_is_still_looked_at(rig):
    """After a reward, lone.lua does not list the experiment again until the next second."""
    rig.create()
    rig.advance(1)
    rig.observe(rig.choose())
    rig.watch()
    rig.observe(rig.choose())
    assert rig.keys("*:due")
    rig.advance(1)
    rig.watch()
    assert not rig.keys("*:due")
    rig.choose()
    assert rig.keys("*:due")


def test_a_choose_that_arrives_after_a_later_one_changes_nothing(rig, monkeypatch):
    calls, choose = [], Lone.plain_choose
    monkeypatch.setattr(
        Lone, "plain_choose", lambda *call: calls.append(choose(*call)) or calls[-1]
    )
    rig.create()
    rig.observe(rig.choose())
    rig.choose()
    before = contents(rig.redis)
    assert [rig.run(rig.store.experiment(NAME).run("lone", each)) for each in calls] == [
        [UNUSUAL]
    ] * 2
    assert contents(rig.redis) == before


def test_a_choose_does_not_pass_over_units_that_are_due_to_go(rig, replies):
    rig.create(window_seconds=100, sticky_seconds=301)
    rig.choose(unit="visitor")
    for seconds in (300.5, 0.7):  # one cohort, so that nothing else is out of the ordinary
        rig.advance(seconds)
        rig.choose()
    assert rig.keys("*:units*") == []


@pytest.mark.parametrize(
    "settings",
    [
        {"seed": 1},
        {"holdout": 0.1},
        {"feedback": "successes_only"},
        {"half_life_seconds": 600},
        {"delete_after_idle_seconds": 100_000},
        {"reward_type": "amount", "reward_cap": 5},
        {"context": {"country": "category"}},
        {"positions": 2},
        {"control": "a"},
        {"log_units": True},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_it_is_only_for_plain_experiments(rig, settings):
    def is_for(name, **chosen):
        rig.create(name, **chosen)
        return bool(Lone.of(rig.run(rig.store.experiment(name).read()).experiment.record))

    assert is_for(NAME)
    assert not is_for("other", **settings)

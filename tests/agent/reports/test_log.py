import csv
import io
import json
from datetime import datetime

import pytest

from agent.model.errors import store_unavailable
from agent.reports import log
from agent.store.experiment import ExperimentStore
from tests.agent.rig import NAME, refusal, report

PATH = f"/experiments/{NAME}/log"
on_redis = pytest.mark.parametrize("rig", ["redis"], indirect=True)  # the store plays no new part


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    sizes = {"READ_ROWS": 4, "AHEAD_ROWS": 8, "SLICE_ROWS": 3, "REST_SECONDS": 0}
    for name, value in sizes.items():
        monkeypatch.setattr(log, name, value)


def read(rig, **query):
    response = rig.get(PATH, params={"format": "jsonl", **query})
    assert response.status_code == 200, response.text
    rows = [json.loads(line) for line in response.text.splitlines()]
    assert len(rows) == int(response.headers["log-rows"])
    return rows, response.headers


def column(rig, *names, **query):
    return [tuple(row[name] for name in names) for row in read(rig, **query)[0]]


def ids(items):
    return [each.get("decision") or each["decision_id"].rpartition(".")[0] for each in items]


def before_read(rig, number, action):
    """Await `action` just before the store is read for the `number`th time."""
    reads = iter(range(1, 1000))

    class Interrupted(ExperimentStore):
        __slots__ = ()

        async def read_log(self, *arguments):
            if next(reads) == number:
                await action()
            return await super().read_log(*arguments)

    rig.store.experiment(NAME).__class__ = Interrupted


def choosing(rig, count):
    return lambda: rig.send("POST", "/choose/batch", {"requests": [{"experiment": NAME}] * count})


def test_each_status_in_both_formats(rig):
    rig.create(policy="random", warm_start=False)
    decisions = rig.choose_many(4)
    for decision, reward in zip(decisions, (1, 0, None), strict=False):
        rig.observe(decision, reward)
    rows, _ = read(rig)
    assert ids(rows) == ids(decisions)
    assert [row["arm"] for row in rows] == [each["arm"] for each in decisions]
    assert [row["reward"] for row in rows] == [1, 0, None, None]
    assert abs(datetime.fromisoformat(rows[0]["time"]).timestamp() - rig.now()) < 60
    ends = ["1,observed", "0,observed", ",cancelled", ",pending"]
    assert rig.get(PATH).text.splitlines() == [
        "decision,time,arm,propensity,reward,status,holdout,restricted",
        *(
            f"{row['decision']},{row['time']},{row['arm']},0.5,{end},false,false"
            for row, end in zip(rows, ends, strict=True)
        ),
    ]
    assert refusal(rig.post("/observe", report(rows[3]["decision"]))) == (404, "unknown_decision")


@pytest.mark.parametrize(("feedback", "reward"), [("explicit", None), ("successes_only", 0)])
def test_silence_expires_with_its_cohort(rig, feedback, reward):
    rig.create(feedback=feedback, window_seconds=5000)
    rig.observe(rig.choose_many(2)[0])
    issued = datetime.fromisoformat(read(rig)[0][1]["time"]).timestamp()
    rig.advance(issued // 100 * 100 + 5100 - rig.now() - 5)
    assert column(rig, "status", "reward") == [("observed", 1), ("pending", None)]
    assert rig.totals()["pending"] == 1
    rig.advance(5.01)
    assert column(rig, "status", "reward") == [("observed", 1), ("expired", reward)]
    assert "pending" not in rig.totals()


def test_a_late_reward_keeps_its_own_propensity(rig):
    rig.create(policy="thompson", warm_start=False)
    early = rig.choose()
    rig.observe_many(rig.choose_many(20, eligible=[early["arm"]]))
    assert max(arm["share"] for arm in rig.state()["arms"]) > 0.9
    rig.observe(early)
    assert column(rig, "propensity", "reward")[0] == (pytest.approx(0.5), 1)


def test_min_share_is_served_and_logged(rig):
    arms = [
        {"name": name, "imported": {"successes": wins, "failures": 1000 - wins}}
        for name, wins in zip("abc", (900, 10, 10), strict=True)
    ]
    rig.create(arms=arms, policy="thompson", warm_start=False, min_share=0.1, seed=1)
    served = [(each["arm"], each["propensity"]) for each in rig.choose_many(60)]
    assert column(rig, "arm", "propensity") == served
    assert dict(served) == pytest.approx({"a": 0.8, "b": 0.1, "c": 0.1})


def test_flags_and_repeats(rig):
    rig.create(policy="greedy", warm_start=True, seed=1)
    rig.observe_many(rig.choose_many(2), 0)
    rig.choose_many(3, unit="one row")
    rig.choose(eligible=["b"])
    rig.update(pinned="a")
    rig.choose()
    assert column(rig, "restricted") == [(True,), (True,), (False,), (True,), (True,)]
    assert set(column(rig, "holdout")) == {(False,)}
    cursor = read(rig)[1]["log-next-cursor"]
    rig.update(pinned=None, holdout=0.5)
    rig.observe_many(rig.choose_many(40), None)
    rows = set(column(rig, "arm", "propensity", "holdout", "restricted", cursor=cursor))
    assert rows == {("a", 0.75, False, False), ("a", 0.75, True, False), ("b", 0.25, True, False)}


@on_redis
def test_arm_names_stay_text(rig):
    formulas, plain = ["=1+1", "+a", "-1", "@x", "'q", '=a,"b"'], ["a=b", "按鈕; \\", 'x"y']
    rig.create(arms=formulas + plain, warm_start=True)
    rig.choose_many(9)
    cells = [row["arm"] for row in csv.DictReader(io.StringIO(rig.get(PATH).text))]
    assert cells == [f"'{name}" for name in formulas] + plain
    assert [row["arm"] for row in read(rig)[0]] == formulas + plain


@pytest.mark.parametrize("limit", [1, 4, 13, 10**30])
@on_redis
def test_pages_join_up(rig, limit):
    rig.create()
    rows, cursor = [], read(rig)[1]["log-next-cursor"]
    decisions = rig.choose_many(21)
    while len(rows) < 21:
        page, headers = read(rig, cursor=cursor, limit=limit)
        assert len(page) == min(limit, 21 - len(rows))
        rows, cursor = rows + page, headers["log-next-cursor"]
        assert (headers["log-dropped"], headers["log-remaining"]) == ("0", str(21 - len(rows)))
    assert ids(rows) == ids(decisions)
    rows, headers = read(rig, cursor=cursor)
    assert (rows, headers["log-next-cursor"]) == ([], cursor)


@on_redis
def test_a_broken_download_resumes_from_its_count_of_rows(rig):
    rig.create(log_size=10)
    rig.choose_many(15)
    rows, headers = read(rig)
    stem, number = headers["log-start"].split(".")
    assert read(rig, cursor=f"{stem}.{int(number) + 3}")[0] == rows[3:]


def test_the_cap_shrunk_switched_off_and_raised(rig):
    def kept(**query):
        rows, headers = read(rig, **query)
        return ids(rows), int(headers["log-dropped"])

    rig.create(log_size=10)
    old = rig.choose_many(3)
    cursor = read(rig)[1]["log-next-cursor"]
    old += rig.choose_many(12)
    assert (kept(), kept(cursor=cursor)) == ((ids(old[5:]), 5), (ids(old[5:]), 2))
    rig.update(log_size=2)
    rig.observe_many(old[:14])
    assert kept() == (ids(old[13:]), 13)
    assert column(rig, "reward") == [(1,), (None,)]
    rig.update(log_size=0)
    unlogged = rig.choose_many(2)
    assert (kept(), rig.keys("*:log")) == (([], 17), [])
    rig.update(log_size=100)
    new = rig.choose_many(3)
    rig.observe_many([old[14], *unlogged, new[1]])
    assert kept() == (ids(new), 17)
    assert column(rig, "reward") == [(None,), (1,), (None,)]


def test_a_rollback_refuses_cursors_into_what_was_lost(rig):
    rig.create()
    old = rig.choose_many(3)
    sound, backup = read(rig)[1]["log-next-cursor"], rig.dump()
    lost = rig.choose_many(4)
    cursor = read(rig)[1]["log-next-cursor"]
    rig.restore(backup)
    assert "past the end" in rig.get(PATH, params={"cursor": cursor}).json()["error"]["message"]
    new = rig.choose_many(6)
    assert "rolled back" in rig.get(PATH, params={"cursor": cursor}).json()["error"]["message"]
    rig.observe_many(lost + old)
    assert ids(read(rig, cursor=sound)[0]) == ids(new)
    assert column(rig, "status") == [("observed",)] * 3 + [("pending",)] * 6


@on_redis
def test_refusals(rig):
    assert refusal(rig.get(PATH)) == (404, "unknown_experiment")
    rig.create()
    earlier = read(rig)[1]["log-next-cursor"]
    rig.delete(f"/experiments/{NAME}")
    rig.create()
    for query in ({"cursor": earlier}, {"cursor": "7"}, {"limit": 0}, {"format": "xml"}):
        response = rig.get(PATH, params=query)
        assert refusal(response) == (422, "invalid_request")
        assert response.json()["error"]["message"].startswith(*query)


def test_a_reader_overtaken_before_its_first_byte_starts_after_the_gap(rig):
    rig.create(log_size=20)
    decisions = rig.choose_many(20)
    before_read(rig, 2, choosing(rig, 6))
    rows, headers = read(rig)
    assert (ids(rows), headers["log-dropped"]) == (ids(decisions[6:]), "6")


@on_redis
def test_rows_copied_ahead_outlive_the_cap(rig):
    rig.create(log_size=20)
    decisions = rig.choose_many(20)
    before_read(rig, 4, choosing(rig, 8))
    assert ids(read(rig)[0]) == ids(decisions)


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("fault", ["overtaken", "deleted", "replaced", "store"])
@on_redis
def test_a_fault_in_mid_stream_is_never_silent(rig, fault, form):
    async def strike():
        if fault == "store":
            raise store_unavailable("Redis is not taking requests")
        if fault != "overtaken":
            await rig.send("DELETE", f"/experiments/{NAME}")
        if fault == "replaced":
            await rig.send("POST", "/experiments", {"name": NAME, "arms": ["a"]})
        await choosing(rig, 15)()

    async def app(scope, receive, send):
        async def record(message):
            sent.append(message)
            await send(message)

        await rig.app(scope, receive, record)
        await send({"type": "http.response.body"})  # the test's transport insists on an end

    rig.create(log_size=20)
    decisions, sent = rig.choose_many(20), []
    before_read(rig, 4, strike)
    reader = rig.worker()
    reader.http._transport.app = app
    *lines, last = reader.get(PATH, params={"format": form}).text.splitlines()
    assert sent[-1]["more_body"]
    if form == "csv":
        assert [line.split(",")[0] for line in lines[1:]] == ids(decisions[:8])
        assert last.startswith('"error: incomplete, resume at cursor ')
        return
    assert ids(map(json.loads, lines)) == ids(decisions[:8])
    assert json.loads(last)["error"]["message"]
    if fault == "store":
        assert ids(read(rig, cursor=json.loads(last)["cursor"])[0]) == ids(decisions[8:])


def test_a_resent_script_logs_once(rig):
    """What `Link` does when a reply is lost."""
    rig.create()
    real = rig.store.link.run

    async def twice(*arguments, **options):
        await real(*arguments, **options)
        return await real(*arguments, **options)

    rig.store.link.run = twice
    decisions = rig.choose_many(5) + rig.choose_many(2)
    rig.observe_many(decisions[:3])
    rig.store.link.run = real
    assert ids(read(rig)[0]) == ids(decisions)
    assert column(rig, "reward") == [(1,)] * 3 + [(None,)] * 4


def test_batches_that_arrive_together_are_all_logged(redis_rig):
    """More rows than Lua can pass to one command."""
    redis_rig.create(log_size=5)
    redis_rig.together([choosing(redis_rig, 1000)() for _ in range(10)])
    assert read(redis_rig)[1]["log-dropped"] == "9995"


def test_the_log_goes_with_an_idle_experiment(rig):
    rig.create(window_seconds=60, delete_after_idle_seconds=600)
    for size in (0, 5):
        rig.choose()
        rig.update(log_size=size)
    rig.choose()
    (key,) = rig.keys("*:log")
    assert rig.redis.pttl(key) > 0

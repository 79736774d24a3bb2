import pytest

from agent.reports import metrics
from tests.scrapes import samples

NO_TIME = {"X-Prometheus-Scrape-Timeout-Seconds": "0"}


def named(worker, name, **options):
    found = samples(worker.get("/metrics", **options))
    return {key[1:]: value for key, value in found.items() if key[0] == name}


def test_requests_are_counted_by_template_and_never_by_path(redis_rig):
    rig = redis_rig
    rig.create()
    rig.observe(rig.choose())
    rig.choose()
    rig.post("/choose", {"experiment": "absent"})
    rig.get("/experiments/absent")
    rig.post("/ofrep/v1/evaluate/flags/test", {"context": {"targetingKey": "u"}})
    rig.get("/no/such/route")
    rig.post("/ofrep/nothing")
    rig.get("/experiments/test", headers={"origin": "https://elsewhere.test"})
    assert named(rig, "banditd_requests_total") == {
        ("/experiments", "201"): 1,
        ("/choose", "200"): 2,
        ("/choose", "404"): 1,
        ("/observe", "200"): 1,
        ("/experiments/{name}", "404"): 1,
        ("/ofrep/v1/evaluate/flags/{name}", "200"): 1,
        ("other", "404"): 2,
        ("other", "403"): 1,
    }
    assert named(rig, "banditd_request_duration_seconds_bucket")["+Inf", "/choose"] == 3
    assert 0 < named(rig, "banditd_request_duration_seconds_sum")["/choose",] < 10


def test_arms_come_from_the_store_and_their_names_stay_text(rig):
    arm = 'é"} 1 \\n {x="\\'
    rig.create(arms=[arm])
    decisions = rig.choose_many(10)
    rig.observe_many(decisions[:2], 1)
    rig.observe_many(decisions[2:5], 0)
    rig.observe(decisions[5], None)
    found = samples(rig.worker().get("/metrics"))
    assert {key[0]: n for key, n in found.items() if key[1:] == (arm, "test")} == {
        "banditd_arm_decisions_total": 10,
        "banditd_arm_successes_total": 2,
        "banditd_arm_failures_total": 3,
        "banditd_arm_expired_total": 0,
        "banditd_arm_cancelled_total": 1,
        "banditd_arm_pending": 4,
    }
    assert found["banditd_store_up",] == 1


@pytest.mark.parametrize(
    ("bound", "most", "shown"),
    [("EXPERIMENTS", 2, "xy"), ("EXPERIMENTS", 3, "xyz"), ("ARMS", 5, "xy"), ("ARMS", 6, "xyz")],
)
def test_it_says_when_experiments_are_left_out(redis_rig, monkeypatch, bound, most, shown):
    monkeypatch.setattr(f"agent.reports.metrics.MOST_{bound}", most)
    monkeypatch.setattr("agent.store.store.READ_AT_ONCE", 2)
    for name in "zyx":
        redis_rig.create(name)
    assert set(named(redis_rig, "banditd_arm_pending")) == {(a, e) for a in "ab" for e in shown}
    assert named(redis_rig, "banditd_experiments_truncated") == {(): shown != "xyz"}
    assert named(redis_rig, "banditd_experiments_left_out") == (
        {("y",): 1} if shown == "xy" else {}
    )
    rest = named(redis_rig, "banditd_arm_pending", params={"cursor": "y"})
    assert set(rest) == {("a", "z"), ("b", "z")}


def test_a_scrape_goes_past_200_experiments(redis_rig):
    for number in range(201):
        redis_rig.create(f"e{number}", ["a"])
    slow_machine = {"X-Prometheus-Scrape-Timeout-Seconds": "60"}
    assert len(named(redis_rig, "banditd_experiment_verdict", headers=slow_machine)) == 201


def test_out_of_time_it_keeps_the_counts_and_the_cursor_reaches_every_verdict(rig, monkeypatch):
    monkeypatch.setattr(metrics, "GROUP_ARMS", 5)
    for name in ["a", "p1", "p2", "p3", "p4", "p5", "z"]:
        rig.create(name, "abcdef" if name == "p3" else "ab")
    assert len(named(rig, "banditd_arm_pending", headers=NO_TIME)) == 18
    assert named(rig, "banditd_experiments_truncated", headers=NO_TIME) == {(): 0}
    pages, cursors = [], [("",)]
    while cursors:
        options = {"params": {"prefix": "p", "cursor": cursors[0][0]}, "headers": NO_TIME}
        pages.append([name for _, name, _ in named(rig, "banditd_experiment_verdict", **options)])
        cursors = list(named(rig, "banditd_experiments_left_out", **options))
    assert pages == [["p1", "p2"], ["p3"], ["p4", "p5"]]


def test_verdicts_and_warnings_are_those_of_the_state(redis_rig):
    rig = redis_rig

    def play(name, wins, count=400):
        decisions = rig.choose_many(count, name)
        for arm, share in wins.items():
            own = [each for each in decisions if each["arm"] == arm]
            rig.observe_many(own[: int(share * len(own))], 1)
            rig.observe_many(own[int(share * len(own)) :], 0)

    for name, settings, wins in [
        ("won", {}, {"a": 0.1, "b": 0.6}),
        ("level", {"margin": 0.9}, {"a": 0.5, "b": 0.5}),
        ("silent", {}, {}),
        ("alone", {"arms": ["a"]}, {"a": 1}),
        ("moved", {}, {}),
    ]:
        rig.create(name, policy="random", seed=1, **settings)
        if name != "moved":
            play(name, wins)
    rig.update("moved", policy="thompson", min_share=0.1)
    for favourite, wins in [("a", {"a": 0.6, "b": 0.8}), ("b", {"a": 0.1, "b": 0.2})]:
        priors = {arm: {"alpha": 1e9 if arm == favourite else 1, "beta": 1e9} for arm in "ab"}
        rig.update("moved", arms=[{"name": arm, "prior": prior} for arm, prior in priors.items()])
        play("moved", wins, 1000)
        rig.advance(3 * 3600)

    states = [rig.state(name) for name in ("won", "level", "silent", "alone", "moved")]
    verdicts = named(rig, "banditd_experiment_verdict")
    assert verdicts == {
        (each["verdict"]["arm"] or "", each["name"], each["verdict"]["status"]): 1
        for each in states
    }
    assert {("b", "won", "winner"), ("", "level", "equivalent")} < set(verdicts)
    warnings = named(rig, "banditd_experiment_warning")
    assert warnings == {(w["code"], each["name"]): 1 for each in states for w in each["warnings"]}
    assert {("no_rewards", "silent"), ("rates_disagree", "moved")} < set(warnings)


def test_a_warning_about_the_agent_is_given_once(rig):
    rig.create()
    rig.get("/experiments", headers={"via": "1.1 proxy"})
    assert ("no_key_behind_proxy",) in named(rig, "banditd_agent_warning")
    assert named(rig, "banditd_experiment_warning") == {}


def test_a_scrape_pushes_no_experiment_out_of_the_workers_memory(redis_rig, monkeypatch):
    monkeypatch.setattr("agent.store.experiment.MOST_REMEMBERED", 1)
    for name in ("busy", "idle", "other"):
        redis_rig.create(name)
    worker = redis_rig.worker()
    worker.choose("busy")
    assert len(named(worker, "banditd_experiment_verdict")) == 3
    assert list(worker.store.remembered) == ["busy"]


def test_an_experiment_that_goes_or_is_damaged_midway_spoils_no_other(redis_rig, monkeypatch):
    rig, read_findings = redis_rig, metrics.ExperimentMetrics._read_findings
    for name in ("damaged", "gone", "sound"):
        rig.create(name)
    rig.redis.set(rig.store.state_key("damaged").removesuffix("state") + "lift", "x")

    async def delete_first(page, store, names):
        await store.experiment("gone").delete()
        await read_findings(page, store, names)

    monkeypatch.setattr(metrics.ExperimentMetrics, "_read_findings", delete_first)
    found = samples(rig.get("/metrics"))
    assert [key for key in found if {"damaged", "gone"} & set(key)] == [
        ("banditd_experiment_unreadable", "damaged", "damaged")
    ]
    assert found["banditd_experiment_verdict", "", "sound", "running"] == 1
    assert found["banditd_store_up",] == 1


def test_a_scrape_keeps_no_idle_experiment_alive(redis_rig):
    redis_rig.create(window_seconds=10, delete_after_idle_seconds=100)
    redis_rig.advance(60)
    assert named(redis_rig, "banditd_arm_pending")
    redis_rig.advance(60)
    assert not named(redis_rig, "banditd_arm_pending")


def test_it_answers_without_the_store(redis_rig, tmp_path):
    worker = redis_rig.worker(redis_url=f"unix://{tmp_path}/none")
    redis_rig.together(
        [worker.send("POST", "/choose", {"experiment": "test"}), worker.send("GET", "/readyz")]
    )
    found = samples(worker.get("/metrics"))
    assert found["banditd_store_up",] == 0
    assert found["banditd_store_errors_total",] == 3
    assert found["banditd_requests_total", "/choose", "503"] == 1


def test_it_needs_the_read_key(redis_rig):
    worker = redis_rig.worker(read_key="read", app_key="app")
    answers = [worker.get("/metrics", headers={"x-api-key": key}) for key in ("", "app", "read")]
    assert [answer.status_code for answer in answers] == [401, 403, 200]

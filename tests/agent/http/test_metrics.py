import pytest

from tests.scrapes import samples


def named(worker, name):
    found = samples(worker.get("/metrics"))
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

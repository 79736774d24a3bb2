import json
import re
from codecs import BOM_UTF8

from tests.agent.rig import body, outcome, report


def test_every_way_to_write_an_outcome(redis_rig):
    rig = redis_rig
    rig.create()
    for reward in (1, True, 1.0, 0, False, 0.0, None):
        assert rig.observe(rig.choose(), reward)["status"] == "recorded"
    assert rig.totals() == {"decisions": 7, "successes": 3, "failures": 3, "cancelled": 1}


def test_the_longest_id_is_short_and_url_safe(redis_rig):
    name = "a." * 32
    redis_rig.create(name)
    decision = redis_rig.choose(name)
    assert re.fullmatch(r"[A-Za-z0-9._-]{1,160}", decision["decision_id"])
    assert redis_rig.observe(decision)["experiment"] == name


def test_invented_ids_add_no_successes(redis_rig):
    rig = redis_rig
    rig.create(arms=["a"])
    decisions = rig.choose_many(8)
    invented = ["invented", f"test.{'A' * 42}.{'0' * 32}"]
    assert rig.observe_many(decisions + invented) == ["recorded"] * 8 + ["unknown_decision"] * 2
    posterior = rig.state()["arms"][0]["posterior"]
    assert (posterior["alpha"], posterior["beta"]) == (9, 1)


def test_a_batch_keeps_its_order_and_counts_its_good_items(rig):
    rig.create("x")
    rig.create("y")
    requests = [{"experiment": "x"}, {"experiment": "no"}, 3, {"experiment": "y"}, {}]
    x, missing, number, y, empty = body(rig.post("/choose/batch", {"requests": requests}))[
        "results"
    ]
    assert (x["experiment"], y["experiment"]) == ("x", "y")
    assert outcome(missing) == "unknown_experiment"
    assert outcome(number) == outcome(empty) == "invalid_request"
    requests = [report(x, 0.5), report(x, 1.0), report(y, False), report(x), report(y)]
    results = body(rig.post("/observe/batch", {"requests": requests}))["results"]
    expected = ["invalid_request", "recorded", "recorded", "duplicate", "conflicting_reward"]
    assert list(map(outcome, results)) == expected
    assert rig.totals("x") == {"decisions": 1, "successes": 1}
    assert rig.totals("y") == {"decisions": 1, "failures": 1}


def test_empty_and_full_batches(redis_rig):
    rig = redis_rig
    rig.create()
    assert rig.choose_many(0) == rig.observe_many([]) == []
    assert rig.observe_many(rig.choose_many(1000)) == ["recorded"] * 1000


def test_junk_names_leave_nothing_behind(redis_rig):
    requests = [{"experiment": f"junk{n}"} for n in range(1000)]
    results = body(redis_rig.post("/choose/batch", {"requests": requests}))["results"]
    assert list(map(outcome, results)) == ["unknown_experiment"] * 1000
    assert (redis_rig.keys(), redis_rig.dispatcher.queues) == ([], {})


def test_any_content_type_and_a_byte_order_mark(redis_rig):
    kinds = [None, "text/plain;charset=UTF-8", "application/x-www-form-urlencoded", "image/png"]
    for n, kind in enumerate(kinds):
        headers = {"content-type": kind} if kind else {}
        for path, document, status in (
            ("/experiments", {"name": f"e{n}", "arms": ["é"]}, 201),
            ("/choose", {"experiment": f"e{n}"}, 200),
        ):
            content = BOM_UTF8 * (n % 2) + json.dumps(document, ensure_ascii=False).encode()
            assert "é" in str(body(redis_rig.post(path, content=content, headers=headers), status))

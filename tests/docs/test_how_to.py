import re

import pytest

from banditd_client import DecisionExpired, UnknownExperiment
from tests.beacon import click
from tests.pages import DOCUMENTED_URL, blocks
from tests.processes import AgentProcess, free_port

HOUR = 3_600
DAY = 24 * HOUR


def test_clicks_only(site):
    steps = site.steps("clicks-only")
    next(steps)
    assert site.totals("banner") == {"successes": 1, "pending": 9}
    [names] = steps
    assert site.totals("banner") == {"successes": 1, "failures": 1, "cancelled": 1, "pending": 7}
    site.advance(620)
    assert site.totals("banner") == {"successes": 1, "failures": 8, "cancelled": 1}
    with pytest.raises(DecisionExpired):
        site.admin.observe(names["shown"][3].decision_id, 1)


def test_late_conversions(site):
    steps = site.steps("late-conversions")
    next(steps)
    site.advance(5 * HOUR)
    [names] = steps
    assert names["status"] == "recorded"
    assert site.arms("pricing")[names["decision"].arm]["successes"] == 1

    on_payment = names["on_payment"]
    assert on_payment({"customer": "customer-42"}) == "duplicate"
    assert on_payment({"customer": "stranger"}) == "ignored"
    site.admin.cancel(site.admin.choose("pricing", unit="cancelled").decision_id)
    assert on_payment({"customer": "cancelled"}) == "ignored"
    site.admin.choose("pricing", unit="slow")
    site.advance(4 * DAY)
    assert on_payment({"customer": "slow"}) == "ignored"
    assert site.totals("pricing") == {"successes": 1, "failures": 1, "cancelled": 1}


def test_returning_visitors(site):
    steps = site.steps("returning-visitors")
    names = next(steps)
    first, again = names["first"], names["again"]
    assert (again.decision_id, again.repeat, first.repeat) == (first.decision_id, True, False)
    assert site.totals("layout") == {"pending": 1}

    [names] = steps
    moved = names["moved"]
    assert moved.arm != first.arm
    assert site.admin.observe(first.decision_id, 1).arm == first.arm

    site.advance(29 * DAY)
    later = site.admin.choose("layout", unit="visitor-7")
    assert (later.arm, later.repeat) == (moved.arm, True)
    with pytest.raises(DecisionExpired):
        site.admin.observe(later.decision_id, 1)
    site.advance(2 * DAY)
    assert not site.admin.choose("layout", unit="visitor-7").repeat


def test_changing_arms(site):
    steps = site.steps("changing-arms")

    def shares():
        return {name: arm["share"] for name, arm in site.arms("offer").items()}

    def shares_after_next_block():
        next(steps)
        return shares()

    next(steps)
    assert site.arms("offer")["coupon"]["posterior"]["mean"] == pytest.approx(0.09, abs=0.005)
    assert site.totals("offer") == {}

    assert list(shares_after_next_block()) == ["coupon", "gift", "shipping"]
    assert shares_after_next_block()["gift"] == 0
    assert not site.arms("offer")["gift"]["active"]
    next(steps)
    assert site.arms("offer")["gift"]["active"]
    assert next(steps)["decision"].arm in ("gift", "shipping")

    for _ in range(3):  # past any warm start
        site.admin.choose("offer")
    assert min(shares_after_next_block().values()) == pytest.approx(0.1, abs=0.005)
    assert min(shares_after_next_block().values()) == pytest.approx(0.17, abs=0.005)

    next(steps)
    site.advance(7 * DAY)
    assert site.arms("offer")["coupon"]["posterior"]["alpha"] == pytest.approx(46, abs=3)

    assert shares_after_next_block() == {"coupon": 1, "gift": 0, "shipping": 0}
    [_] = steps
    assert min(shares().values()) >= 0.169


def test_agent_down(site, caplog):
    _, names = site.steps("agent-down", f"http://127.0.0.1:{free_port()}")
    assert names["label"] == "Buy"
    assert "control" in caplog.text
    assert "may be lost" not in caplog.text

    site.admin.create_experiment("button", ["control", "urgent"])
    names["on_click"](site.admin.choose("button"))
    assert "may be lost" in caplog.text


def test_agent_down_once_it_is_up(site):
    with pytest.raises(UnknownExperiment):
        next(site.steps("agent-down"))

    site.admin.create_experiment("button", ["control", "urgent"], pinned="urgent")
    _, names = site.steps("agent-down")
    assert names["label"] == "Buy now"
    assert site.totals("button") == {"successes": 1}


def test_browser(site, monkeypatch):
    origin = "https://shop.example"
    env = {"BANDITD_ADMIN_KEY": "admin-secret"}
    monkeypatch.setenv("BANDITD_KEY", "admin-secret")
    with AgentProcess("--redis-url", site.redis_url, "--allow-origin", origin, env=env) as keyed:
        [names] = site.steps("browser", keyed.url)
        [block] = blocks("docs/how-to/browser.md", ["js"])
        script = block.code.replace(DOCUMENTED_URL, keyed.url)
        dataset = dict(re.findall(r'data-(\w+)="(.*?)"', names["markup"]))

        assert click(script, dataset, "https://other.example") == [403]
        assert click(script, dataset, origin) == [200]
        assert site.arms("signup")[names["decision"].arm]["successes"] == 1
        site.admin.update_experiment("signup", public_observe=False)
        assert click(script, dataset, origin) == [401]


def test_short_lived_experiments(site):
    *_, names = site.steps("short-lived-experiments")
    assert list(names["leaders"]) == ["article-1041", "article-1042"]
    seen, fresh = names["front_page"]
    assert (seen.arm, seen.repeat, fresh.repeat) == (names["shown"], True, False)
    names["publish"](1041, ["Another"])
    assert list(site.arms("article-1041")) == ["Bridge reopens", "The bridge is back"]

    # Redis's own clock ends an idle experiment: check that it is set to, then bring that forward.
    keys = site.store.keys("*article-1041*")
    assert keys
    for key in keys:
        assert 0 < site.store.ttl(key) <= 2.1 * DAY
        site.store.pexpire(key, 0)
    assert names["headline"](1041, "visitor-7", "Archived") == "Archived"
    assert [one["name"] for one in site.admin.list_experiments()] == ["article-1042"]

import re
import shlex
import time
from datetime import UTC, datetime

import httpx
import pytest

from banditd_client import (
    Choose,
    Client,
    ConflictingReward,
    DecisionExpired,
    Observe,
    Unauthorized,
    UnknownDecision,
    UnknownExperiment,
)
from tests.beacon import click
from tests.pages import DOCUMENTED_URL, ROOT, blocks
from tests.processes import AgentProcess, free_port

HOUR = 3_600
DAY = 24 * HOUR
AGENT_DOWN = "browser.md#render-when-the-agent-is-down"


def test_clicks_only(site):
    steps = site.steps("conversions.md#clicks-only")
    next(steps)
    assert site.totals("banner") == {"successes": 1, "pending": 9}
    [names] = steps
    assert site.totals("banner") == {"successes": 1, "failures": 1, "cancelled": 1, "pending": 7}
    site.advance(620)
    assert site.totals("banner") == {"successes": 1, "failures": 8, "cancelled": 1}
    with pytest.raises(DecisionExpired):
        site.admin.observe(names["shown"][3].decision_id, 1)


def now(site):
    return datetime.fromtimestamp(time.time() + site.offset, UTC)


def test_late_conversions(site):
    steps = site.steps("conversions.md#late-conversions")
    next(steps)
    site.advance(5 * HOUR)
    names = next(steps)
    assert names["status"] == "recorded"
    assert site.arms("pricing")[names["decision"].arm]["successes"] == 1

    def pay(payment, customer, ago=0):
        created = now(site).timestamp() - ago
        return names["on_payment"]({"id": payment, "customer": customer, "created": created})

    assert pay("pay-1", "customer-42") == pay("pay-2", "customer-42") == "duplicate"
    assert pay("pay-3", "stranger") == "ignored"
    site.admin.cancel(site.admin.choose("pricing", unit="cancelled").decision_id)
    assert pay("pay-4", "cancelled") == "ignored"
    site.admin.choose("pricing", unit="slow")
    assert pay("pay-5", "slow", ago=HOUR) == pay("pay-5", "slow", ago=-HOUR) == "ignored"

    site.admin.update_experiment("pricing", arms=[{"name": names["decision"].arm, "active": False}])
    site.admin.choose("pricing", unit="customer-42")
    site.advance(60)
    assert [pay(each, "customer-42") for each in ("pay-1", "pay-6")] == ["duplicate", "recorded"]
    site.advance(4 * DAY)
    assert pay("pay-7", "slow") == "ignored"
    assert site.totals("pricing") == {"successes": 2, "failures": 1, "cancelled": 1}


def test_the_nightly_upload(site):
    *_, names = site.steps("conversions.md#late-conversions")
    assert names["tally"] == {"duplicate": 1, "recorded": 1}
    site.admin.choose("pricing", unit=1000)
    payments = [(f"late-{n}", n, now(site)) for n in range(1001)]
    site.advance(DAY)
    assert names["upload"](payments) == {"unknown_decision": 1000, "recorded": 1}
    assert names["upload"](payments) == {"unknown_decision": 1000, "duplicate": 1}


def test_revenue_webhooks(site, caplog):
    *_, names = site.steps("revenue.md")
    arm, on_order, on_refund = names["decision"].arm, names["on_order"], names["on_refund"]

    def total():
        return site.arms("offer")[arm]["amount"]["total"]

    def order(number, total, customer="customer-42", ago=0):
        created = now(site).timestamp() - ago
        return {"id": number, "customer": customer, "total": total, "created": created}

    def refund(number, amount):
        return {"id": number, "amount": amount, "created": now(site).timestamp()}

    assert on_refund(names["refund"], names["order"]) == "duplicate"
    assert (total(), site.totals("offer")) == (39.95, {"successes": 1})
    assert on_refund(refund(2, "39.95"), names["order"]) == "recorded"
    assert (total(), site.totals("offer")) == (0, {"failures": 1})

    overtaken = order(3, "100.10")
    with pytest.raises(UnknownDecision):
        site.admin.observe(
            experiment="offer", unit="customer-42", reward=-1, event_id="r", refund_of="order-3"
        )
    assert [on_refund(refund(3, "0.10"), overtaken), on_order(overtaken)] == [
        "recorded",
        "duplicate",
    ]
    with pytest.raises(ConflictingReward):
        on_order(order(3, "90"))
    stray = [order(4, "5", "stranger"), order(5, "5", ago=HOUR), order(6, "NaN")]
    assert [on_order(each) for each in stray] == ["ignored"] * 3

    [other] = site.arms("offer").keys() - {arm}
    site.admin.update_experiment("offer", pinned=other)
    site.advance(DAY)
    site.admin.choose("offer", unit="customer-42")
    assert (on_refund(refund(4, "10"), overtaken), total()) == ("recorded", 90)

    for days in (32, 60):  # while the order is remembered, and once it is forgotten
        site.advance(days * DAY)
        site.admin.choose("offer", unit="customer-42")
        assert (on_refund(refund(days, "10"), overtaken), total()) == ("ignored", 90)
        assert f"refund-{days} does not count" in caplog.text
    assert site.arms("offer")[other]["amount"]["total"] == 0


def test_revenue_verdict(site):
    page = site.page("docs/how-to/revenue.md")
    *start, read_verdict = page.blocks
    for block in start:
        page.run(block)
    decisions = site.admin.choose_batch([Choose("offer")] * 600)
    every, price = {"single": 1, "bundle": 2}, {"single": 20, "bundle": 400}
    site.admin.observe_batch(
        Observe(each, price[each.arm])
        for n, each in enumerate(decisions)
        if n % every[each.arm] == 0
    )
    assert "No verdict yet" in page.run(read_verdict)
    site.advance(23 * DAY)
    assert "'bundle' is the best arm" in page.run(read_verdict)
    assert site.admin.get_experiment("offer")["finished"] == "bundle"
    stranger = page.names["order"] | {"customer": "stranger", "created": now(site).timestamp()}
    assert page.names["on_refund"](page.names["refund"], stranger) == "ignored"


def test_returning_visitors(site):
    [names] = site.steps("conversions.md#returning-visitors")
    first, again = names["first"], names["again"]
    assert (again.decision_id, again.repeat, first.repeat) == (first.decision_id, True, False)
    assert site.totals("layout") == {"pending": 1}

    site.advance(29 * DAY)
    later = site.admin.choose("layout", unit="visitor-7")
    assert (later.arm, later.repeat) == (first.arm, True)
    with pytest.raises(DecisionExpired):
        site.admin.observe(later.decision_id, 1)
    site.advance(2 * DAY)
    assert not site.admin.choose("layout", unit="visitor-7").repeat


def test_changing_arms(site):
    steps = site.steps("changing-arms.md#steer-by-hand")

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
    site.admin.update_experiment("offer", arms=[{"name": "gift", "active": True}])
    assert list(shares_after_next_block()) == ["coupon", "gift", "shipping"]
    assert next(steps)["decision"].arm in ("gift", "shipping")

    for _ in range(3):  # past any warm start
        site.admin.choose("offer")
    assert min(shares_after_next_block().values()) == pytest.approx(0.1, abs=0.005)
    assert min(shares_after_next_block().values()) == pytest.approx(0.17, abs=0.005)

    next(steps)
    site.advance(7 * DAY)
    assert site.arms("offer")["coupon"]["posterior"]["alpha"] == pytest.approx(46, abs=3)

    assert shares_after_next_block() == {"coupon": 1, "gift": 0, "shipping": 0}
    assert min(shares_after_next_block().values()) >= 0.169
    [_] = steps
    assert shares() == {"coupon": 1, "gift": 0, "shipping": 0}
    assert site.admin.observe(site.admin.choose("offer"), 1).status == "ignored"


def test_agent_down(site, caplog):
    _, names = site.steps(AGENT_DOWN, f"http://127.0.0.1:{free_port()}")
    assert names["label"] == "Buy"
    assert "control" in caplog.text
    assert "may be lost" not in caplog.text

    site.admin.create_experiment("button", ["control", "urgent"])
    names["on_click"](site.admin.choose("button"))
    assert "may be lost" in caplog.text


def test_agent_down_once_it_is_up(site):
    with pytest.raises(UnknownExperiment):
        next(site.steps(AGENT_DOWN))

    site.admin.create_experiment("button", ["control", "urgent"], pinned="urgent")
    _, names = site.steps(AGENT_DOWN)
    assert names["label"] == "Buy now"
    assert site.totals("button") == {"successes": 1}


def started_as_the_browser_page_says(site, monkeypatch):
    page = (ROOT / "docs/how-to/browser.md").read_text()
    variables, flags = re.search(r"^(.*)banditd serve (.*)$", page, re.MULTILINE).groups()
    monkeypatch.setenv("BANDITD_KEY", "secret")
    env = dict(each.split("=") for each in variables.replace("$BANDITD_KEY", "secret").split())
    return AgentProcess("--redis-url", site.redis_url, *shlex.split(flags), env=env)


def test_browser(site, monkeypatch):
    origin = "https://shop.example"
    with started_as_the_browser_page_says(site, monkeypatch) as keyed:
        [names] = site.steps("browser.md#report-a-click-from-the-browser", keyed.url)
        [block] = blocks("docs/how-to/browser.md", ["js"])
        script = block.code.replace(DOCUMENTED_URL, keyed.url)
        dataset = dict(re.findall(r'data-(\w+)="(.*?)"', names["markup"]))

        assert click(script, dataset, "https://other.example") == [403]
        assert click(script, dataset, origin) == [200]
        assert site.arms("signup")[names["decision"].arm]["successes"] == 1
        with Client(keyed.url) as keyless, pytest.raises(Unauthorized):
            keyless.observe(experiment="signup", unit="visitor-7", reward=1)
        assert click(script, {"decision": f"fallback-{'0' * 32}"}, origin) == [401]
        for url, header in [(keyed.url, "Origin"), (site.url, "Host")]:
            refused = httpx.post(f"{url}/observe", headers={header: "a.example"}, trust_env=False)
            assert refused.status_code == 403
            assert refused.json()["error"]["message"].startswith(f"{header}: ")
        site.admin.update_experiment("signup", public_observe=False)
        assert click(script, dataset, origin) == [401]


def test_short_lived_experiments(site):
    *_, names = site.steps("many-experiments.md#let-short-lived-ones-delete-themselves")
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

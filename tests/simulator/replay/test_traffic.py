from dataclasses import replace

import pytest

from banditd_client import Client
from simulator.replay.traffic import AUDIENCES, TICK_SECONDS, Audience, Traffic
from tests.processes import wait_until

CERTAIN = Audience("", "", {"yes": 1.0, "no": 0.0}, {"policy": "random"}, visitors_per_tick=100)


@pytest.fixture
def client(agent_url):
    with Client(agent_url) as client:
        yield client


def counts(client, name, count):
    return [arm[count] for arm in client.get_experiment(name)["arms"]]


def test_clicks_come_late_and_misses_never(client):
    name, settings = "traffic-late", {"feedback": "successes_only", "policy": "random"}
    audience = replace(CERTAIN, experiment=name, settings=settings, mean_delay_seconds=1)
    traffic = Traffic(client, [audience], seed=1)
    traffic.tick(0)
    shown = counts(client, name, "decisions")
    assert counts(client, name, "successes") == [0, 0]
    traffic.tick(1000)
    assert counts(client, name, "successes") == [shown[0], 0]
    assert counts(client, name, "failures") == [0, 0]


def test_the_best_arm_changes(client):
    name = "traffic-reversal"
    traffic = Traffic(client, [replace(CERTAIN, experiment=name, reversal_seconds=10)])
    traffic.tick(9)
    before = counts(client, name, "decisions")
    traffic.tick(10)
    after = counts(client, name, "decisions")
    assert counts(client, name, "successes") == [before[0], after[1] - before[1]]


@pytest.mark.long
def test_the_close_arms_are_called_equivalent_within_a_minute(client):
    (close,) = (each for each in AUDIENCES if each.experiment == "button-colour")
    name, visitors = "traffic-close", int(close.visitors_per_tick * 60 / TICK_SECONDS)
    settings = {**close.settings, "seed": 1}
    audience = replace(close, experiment=name, settings=settings, visitors_per_tick=1000)
    traffic = Traffic(client, [audience], seed=1)
    for tick in range(visitors // 1000):
        traffic.tick(tick)
    assert client.get_experiment(name)["verdict"]["status"] == "equivalent"


def test_the_offers_earn_what_the_demo_says_and_the_cheapest_loses(client):
    (shop,) = (each for each in AUDIENCES if each.prices)
    name, settings = "traffic-shop", {**shop.settings, "seed": 1, "settle_seconds": 0}
    settings |= {"policy": "random", "window_seconds": 600}
    means = {"basic": 0.9, "plus": 0.6, "premium": 0.1}  # in the demo's order, and quicker to tell
    audience = replace(shop, experiment=name, settings=settings, means=means, visitors_per_tick=500)
    traffic = Traffic(client, [audience], seed=1)
    for tick in range(4):
        traffic.tick(100 * tick)
    state = client.get_experiment(name)
    assert state["verdict"]["arm"] == "plus" == max(shop.means, key=shop.earnings().get)
    assert max(shop.means, key=shop.means.get) == min(shop.prices, key=shop.prices.get)
    rows = client.read_log(name, limit=1500).rows  # the last tick's orders are still to come
    totals = [row["total"] for row in rows if row["arm"] == "basic"]
    assert set(totals) == {None, 0, 9.99, 19.98}
    mean = sum(filter(None, totals)) / len(totals)
    assert mean == pytest.approx(audience.earnings()["basic"], rel=0.08)


def test_the_landing_page_learns_that_the_device_matters_and_the_browser_does_not(client):
    (page,) = (each for each in AUDIENCES if each.categories)
    name, settings = "traffic-page", {**page.settings, "seed": 1}
    audience = replace(page, experiment=name, settings=settings, visitors_per_tick=200)
    traffic = Traffic(client, [audience], seed=1)
    for tick in range(20):
        traffic.tick(tick)
    for device, best in [("desktop", "long-read"), ("phone", "short-list")]:
        shares = {arm["name"]: arm["share"] for arm in client.explain(name, {"device": device})}
        assert shares[best] > 0.5
    device, browser = client.get_experiment(name)["features"]
    assert device["gain"] > 0.02 > browser["gain"]


def after_a_minute(client, experiment, is_done):
    """The state once a minute of the demo's visitors, or fewer, have brought it that far."""
    (audience,) = (each for each in AUDIENCES if each.experiment == experiment)
    name, visitors = f"traffic-{experiment}", int(audience.visitors_per_tick * 60 / TICK_SECONDS)
    settings = {**audience.settings, "seed": 1}
    audience = replace(audience, experiment=name, settings=settings, visitors_per_tick=400)
    traffic = Traffic(client, [audience], seed=1)
    for tick in range(visitors // 400):
        traffic.tick(tick)
    wait_until(lambda: is_done(client.get_experiment(name)), seconds=20)
    return client.get_experiment(name)


def test_the_checkout_finishes_by_itself_within_a_minute(client):
    state = after_a_minute(client, "checkout", lambda state: state["finished"])
    assert state["finished"] == "one-page"


@pytest.mark.long
def test_the_guardrail_pauses_the_harmful_arm_within_a_minute(client):
    state = after_a_minute(client, "upsell", lambda state: not state["arms"][-1]["active"])
    assert [arm["name"] for arm in state["arms"] if arm["harms"][0]["breached"]] == ["countdown"]


def test_it_goes_on_whatever_is_done_in_the_dashboard(client):
    audiences = [replace(each, experiment=f"traffic-{k}") for k, each in enumerate(AUDIENCES)]
    traffic = Traffic(client, audiences)
    traffic.tick(0)
    client.update_experiment("traffic-0", arms=["added"], pinned="added")
    client.delete_experiment("traffic-1")
    paused = [{"name": arm, "active": False} for arm in audiences[2].means]
    client.update_experiment("traffic-2", arms=paused)
    client.update_experiment("traffic-4", arms=["added"], pinned="added")
    client.update_experiment("traffic-6", finished="wizard")
    client.update_experiment("traffic-7", arms=["added"], guardrails=None)
    traffic.tick(100)
    assert counts(client, "traffic-0", "decisions")[-1] == audiences[0].visitors_per_tick
    assert counts(client, "traffic-0", "pending")[-1] == 0

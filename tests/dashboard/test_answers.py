"""The page leads with the policy's beliefs, and never contradicts itself."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import drawn, expect_series
from tests.dashboard.steps import REFRESH, button, create, play, serve, state

WINNER = {"status": "winner", "arm": "b", "message": "'b' is the best arm."}


def test_the_figures_are_the_beliefs(page, api):
    create(api, policy="random", seed=1)
    play(api, 8, lambda arm: 1)
    found = state(api)
    for arm, mean, best in zip(found["arms"], (0.1, 0.2), (0.25, 0.75), strict=True):
        arm["probability_best"] = 1 - best
        arm["belief"] = {"mean": mean, "low": mean - 0.02, "high": mean + 0.02}
        arm["belief"] |= {"probability_best": best, "expected_loss": 0.0012}
    serve(page, found)
    page.goto("/")
    expect(page.locator("#leader p")).to_have_text(
        ["b", "Its rate is about 20.0%, likely between 18.0% and 22.0%."]
    )
    expect(page.locator("#sure p")).to_contain_text(["75.0% to be best", "12 successes in 10,000"])
    expect(page.locator("td.best")).to_have_text(["25.0%", "75.0%"])
    expect(page.locator("[data-label='95% interval']").first).to_have_text("8.00% – 12.0%")
    expect_series(page, "#densities", 2)
    curve = drawn(page, "#densities")["series"][1]
    inside = sum(y for x, y in zip(curve["x"], curve["y"], strict=True) if 0.18 < x < 0.22)
    assert inside * (curve["x"][1] - curve["x"][0]) == pytest.approx(0.95, abs=0.01)


def test_a_verdict_on_ones_alone_is_not_a_reason_to_stop(page, api):
    create(api, policy="random", seed=1)
    play(api, 100, lambda arm: 1)
    found = state(api)
    found["verdict"] |= WINNER
    serve(page, found)
    page.goto("/")
    expect(page.locator("#answer")).to_have_text("Check the rewards first")
    expect(page.locator("#verdict")).not_to_contain_text("is the best arm")
    expect(page.locator("#leader .figure")).to_have_text("Cannot tell")
    expect(page.locator("#sure")).not_to_contain_text("to be best")
    expect(page.locator("td.best")).to_have_text(["–", "–"])


def test_the_tiles_follow_the_verdict_where_p_best_differs(page, api):
    create(api, arms=[{"name": n, "imported": {"successes": 9, "failures": 9}} for n in "ab"])
    found = state(api)
    found["verdict"] |= WINNER
    serve(page, found)
    page.goto("/")
    expect(page.locator("#leader .figure")).to_have_text("b")
    expect(page.locator("#sure p")).to_contain_text(["95% confidence", "P(best) is lower"])
    found["verdict"] |= {"status": "equivalent", "arm": None}
    page.evaluate(REFRESH)
    expect(page.locator("#answer")).to_have_text("Yes, it is a tie")
    expect(page.locator("#leader .figure")).to_have_text("None: a tie")


def test_a_pinned_winner_is_still_the_winner(page, api):
    create(api, policy="random", seed=1)
    play(api, 200, lambda arm: int(arm == "b"))
    page.goto("/")
    button(page, "Pin b").click()
    expect(page.locator(".badge").last).to_have_text("Winner, Pinned")
    expect(page.locator("#answer")).to_have_text("Yes, there is a winner")
    expect(page.locator("#pinned")).not_to_contain_text("verdict")


def test_no_traffic_is_drawn_where_there_was_none(page, api):
    create(api)
    play(api, 2, lambda arm: 1)
    start = datetime(2026, 3, 1, tzinfo=UTC)

    def point(seconds, each):
        arms = [{"name": n, "decisions": each, "successes": 0, "failures": 0} for n in "ab"]
        time = (start + timedelta(seconds=seconds)).isoformat()
        return {"time": time, "decisions": 2 * each, "arms": arms}

    # Ten busy seconds, ten idle minutes, ten busy seconds and an idle hour.
    times = [*range(10), *range(610, 620), 4220]
    points = [point(seconds, 50 * k) for k, seconds in enumerate(times)]
    page.route("**/history?*", lambda route: route.fulfill(json={"points": points}))
    page.goto("/")
    expect_series(page, "#shares", 2)
    steps = drawn(page, "#shares")["series"][0]
    ends = [x / 1000 - start.timestamp() for x in steps["x"]]
    shares = [
        next((y for end, y in zip(ends, steps["y"], strict=True) if end > seconds), None)
        for seconds in (5, 30, 600, 615, 640)
    ]
    assert shares == [0.5, 0, 0, 0.5, None]
    expect(page.locator("#idle")).to_contain_text("none since")


def test_the_advice_stays_while_an_arm_is_starved(page, api):
    arms = [
        {"name": name, "imported": {"successes": successes, "failures": 1000}}
        for name, successes in [("a", 200), ("b", 100), ("c", 100)]
    ]
    create(api, arms=arms, policy="thompson", holdout=0.01)
    page.goto("/")
    button(page, "Speed up the verdict").click()
    button(page, "Apply").click()
    expect(page.locator("#settings")).to_contain_text("minimum share 13% · holdout 1%")
    expect(page.locator("#offer")).to_be_hidden()
    api.patch("/experiments/test", json={"min_share": 0, "pinned": "a"})
    page.evaluate(REFRESH)
    expect(page.locator("#pinned")).to_be_visible()
    expect(page.locator("#offer")).to_be_hidden()

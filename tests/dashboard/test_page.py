import csv
import re
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import stats

from tests.dashboard.charts import drawn, expect_series, point_at
from tests.dashboard.steps import PHONE, REFRESH, button, create, fits_its_width, play, state
from tests.pages import environment


def test_the_empty_page_teaches_calls_that_work(page, api, agent):
    page.goto("/")
    commands = page.locator("#first-calls pre")
    expect(commands).to_have_count(3)
    script = "\n".join(commands.all_inner_texts())
    subprocess.run(["sh", "-ec", script], env=environment(agent.url), check=True)
    page.evaluate(REFRESH)
    expect(page.locator("#name")).to_have_text("headline")
    expect(page.locator("#health")).to_contain_text("1 decision: 1 reward")


def test_it_follows_traffic_to_a_verdict_and_leaves_typing_alone(page, api):
    create(api, policy="thompson", holdout=0.5, seed=1)
    page.clock.install()
    page.goto("/")
    expect(page.locator("#answer")).to_have_text("Not yet")
    expect(page.locator("#health")).to_contain_text("No calls yet")
    button(page, "Add arm").click()
    page.keyboard.type("half a na")
    play(api, 600, lambda arm: int(arm == "b"))
    page.clock.fast_forward(2000)
    expect(page.locator("#answer")).to_have_text("Yes, there is a winner")
    page.keyboard.type("me")
    expect(page.locator("[name=arm]")).to_have_value("half a name")
    page.keyboard.press("Escape")

    now = state(api)
    expect(page.locator("#sentence")).to_have_text(now["verdict"]["message"])
    expect(page.locator("#leader .figure")).to_have_text("b")
    expect(page.locator("#sure .figure")).to_have_text(">99.9% to be best")
    expect(page.locator("#rows tr:last-child td").first).to_have_text(
        str(now["arms"][1]["decisions"])
    )
    expect_series(page, "#densities", 2)
    expect_series(page, "#shares", 2)
    shares = [series["y"] for series in drawn(page, "#shares")["series"]]
    assert np.sum(shares, axis=0) == pytest.approx(1)

    with page.expect_download() as download:
        button(page, "Download log").click()
    assert download.value.suggested_filename == "test-log.csv"
    assert len(list(csv.DictReader(download.value.path().read_text().splitlines()))) == 600


def test_each_action_reaches_the_agent(page, api):
    page.expected += ["422"]
    page.goto("/")
    button(page, "Create an experiment").click()
    page.locator("[name=experiment]").fill("no spaces")
    page.locator("[name=arms]").fill("a\n b \n\n")
    button(page, "Create").click()
    expect(page.locator("#create .error")).to_contain_text("name")
    page.locator("[name=experiment]").fill("test")
    page.locator("[name=policy]").select_option("thompson")
    button(page, "Create").click()
    expect(page.locator("#settings")).to_contain_text("thompson")

    button(page, "Add arm").click()
    for name, payload, complaint in [("a", "", "already"), ("c", "{", "not JSON")]:
        page.locator("[name=arm]").fill(name)
        page.locator("[name=payload]").fill(payload)
        button(page, "Add").click()
        expect(page.locator("#add .error")).to_contain_text(complaint)
    page.locator("[name=payload]").fill('{"id": 9007199254740993}')
    button(page, "Add").click()
    expect(page.locator(".arm-name")).to_have_text(["a", "b", "c"])
    assert state(api)["arms"][2]["payload"] == {"id": 9007199254740993}

    for press, then, active, pinned in [
        ("Pause a", "Resume a", False, None),
        ("Resume a", "Pause a", True, None),
        ("Pin a", "Unpin a", True, "a"),
        ("Unpin a", "Pin a", True, None),
    ]:
        button(page, press).click()
        expect(button(page, then)).to_be_visible()
        assert (state(api)["arms"][0]["active"], state(api)["pinned"]) == (active, pinned)

    button(page, "Delete").click()
    page.locator("[name=confirmation]").fill("yes")
    button(page, "Delete for good").click()
    expect(page.locator("#delete .error")).to_contain_text("nothing was deleted")
    assert state(api)["name"] == "test"
    page.locator("[name=confirmation]").fill("test")
    button(page, "Delete for good").click()
    expect(page.locator("#empty")).to_be_visible()
    assert api.get("/experiments/test").status_code == 404


def test_it_says_when_it_is_stale_and_rests_when_hidden(page, api):
    page.expected += ["ERR_INTERNET_DISCONNECTED", "404"]
    create(api)
    play(api, 30, lambda arm: 1)
    page.clock.install()
    page.goto("/")
    expect_series(page, "#densities", 2)
    expect(page.locator("#health .figure")).to_have_text("Needs a look")
    expect(page.locator("#warnings")).to_contain_text(state(api)["warnings"][0]["message"])

    page.context.set_offline(True)
    page.evaluate(REFRESH)
    expect(page.locator("#stale")).to_contain_text("These figures are stale")
    expect(page.locator("#rows tr")).to_have_count(2)
    page.context.set_offline(False)
    page.evaluate(REFRESH)
    expect(page.locator("#stale")).to_be_hidden()

    page.evaluate("""() => {
        Object.defineProperty(document, 'hidden', {value: true, configurable: true});
        const real = fetch;
        window.calls = 0;
        window.fetch = (...args) => (calls++, real(...args));
    }""")
    page.clock.fast_forward(60_000)
    assert page.evaluate("calls") == 0
    api.delete("/experiments/test")
    page.evaluate(f"delete document.hidden; {REFRESH}")
    expect(page.locator("#missing")).to_contain_text("Nothing is named test")


def test_names_and_payloads_stay_text(page, api):
    names = [
        "<img src=x onerror=alert(1)>",
        '<a href="/x">&amp;</a><br>%{y}',
        "__proto__",
        "W" * 200,
    ]
    create(api, arms=[{"name": name, "payload": "<b>bold</b>"} for name in names], policy="random")
    play(api, 100, lambda arm: 0)
    page.goto("/")
    expect(page.locator(".arm-name")).to_have_text(names)
    expect(page.locator("#legend li")).to_have_text(names)
    expect(page.locator(".payload").first).to_have_text('"<b>bold</b>"')
    expect_series(page, "#shares", 4)
    point_at(page, "#shares")
    for label in [*names[:3], "W…W"]:
        expect(page.locator("#shares .tip")).to_contain_text(label)
    expect(page.locator("main img, main a")).to_have_count(0)
    assert fits_its_width(page)
    page.set_viewport_size(PHONE)
    page.reload()
    expect_series(page, "#densities", 4)
    assert fits_its_width(page)


def test_a_thousand_arms_show_their_leaders_at_low_rates(page, api):
    evidence = [{"successes": 100 + k // 10, "failures": 15_000} for k in range(1000)]
    evidence[777]["successes"] = 260
    evidence[:20] = [None] * 10 + [{"successes": 0, "failures": 1}] * 10  # vague, so not leaders
    arms = [{"name": f"arm {k}", "imported": one} for k, one in enumerate(evidence)]
    create(api, arms=arms, policy="thompson")
    page.emulate_media(color_scheme="dark")
    with page.expect_request(re.compile("/history")) as history:
        page.goto("/")
    assert history.value.url.count("arm=") == 6
    expect(page.locator("#rows tr")).to_have_count(10)
    expect(page.locator(".arm-name").first).to_have_text("arm 777")
    expect(page.locator("#sure .figure")).to_have_text("Not at all")
    expect(page.locator("#legend")).to_contain_text("994 other arms")
    expect_series(page, "#densities", 6)

    chart = drawn(page, "#densities")
    (low, high), curve = chart["range"], chart["series"][0]
    leader = state(api)["arms"][777]["posterior"]
    assert 0.009 < low < leader["low"] < leader["high"] < high < 0.021
    truth = stats.beta.pdf(curve["x"], leader["alpha"], leader["beta"])
    assert curve["y"] == pytest.approx(truth, rel=1e-3)

    button(page, "Show more").click()
    expect(page.locator("#rows tr")).to_have_count(110)
    page.get_by_label("Find an arm").fill("ARM 123")
    expect(page.locator(".arm-name")).to_have_text(["arm 123"])

    # The prior that auto learns leaves the vague arms little chance.
    api.patch("/experiments/test", json={"policy": "auto"}).raise_for_status()
    page.evaluate(REFRESH)
    expect(page.locator("#sure .figure")).to_contain_text("to be best")
    expect(page.locator("#leader .figure")).to_have_text("arm 777")


def test_the_leader_is_not_taken_from_pooled_rates_that_mislead(page, api):
    create(api)
    play(api, 40, lambda arm: int(arm == "a"))
    misleading = state(api)
    misleading["verdict"].update(status="running", arm=None)
    misleading["warnings"] = [{"code": "rates_disagree", "message": "The base rate has moved."}]
    misleading["lift"] = {"relative": -0.12, "low": -0.2, "high": -0.03, "extra_successes": -40.2}
    for arm, rate in zip(misleading["arms"], (0.06, 0.07), strict=True):
        arm["period_weighted_rate"] = rate
    page.route("**/experiments/test", lambda route: route.fulfill(json=misleading))
    page.goto("/")
    expect(page.locator("#leader p")).to_have_text(["b", "Period-weighted rate 7.00%."])
    expect(page.locator("#earned p")).to_have_text(
        ["−12% lift", "Against an even split, likely −20% to −3%. About 40 fewer successes."]
    )


def test_time_is_marked_at_round_hours_of_the_browsers_zone(browser, agent):
    mark = """async (ends) => {
        const [min, max] = ends.map(end => Date.parse(`2026-${end}Z`));
        const axis = {min, max, maxWidth: 260};
        (await import("./dashboard/time-axis.js")).TIME_AXIS.afterBuildTicks(axis);
        return axis.ticks.map(tick => tick.text);
    }"""
    with browser.new_context(timezone_id="Europe/Paris") as context:  # summer time from March 29
        page = context.new_page()
        page.goto(agent.url)
        seconds = page.evaluate(mark, ["03-01T09:00:10", "03-01T09:00:50"])
        hours = page.evaluate(mark, ["03-01T15:00:00", "03-02T07:00:00"])
        days = page.evaluate(mark, ["03-27T12:00:00", "03-30T12:00:00"])
    assert seconds == [["10:00:15", "Mar 1, 2026"], ["10:00:30", ""], ["10:00:45", ""]]
    assert hours == [["18:00", "Mar 1, 2026"], ["00:00", "Mar 2, 2026"], ["06:00", ""]]
    assert days == [["Mar 28", "2026"], ["Mar 29", ""], ["Mar 30", ""]]


def test_a_warning_is_shown_whatever_its_code(page, api):
    create(api)
    warnings = [
        {"code": code, "message": "<b>Why.</b>"} for code in ("store_evicted", "unheard_of")
    ]
    warned = state(api) | {"warnings": warnings}
    page.route("**/experiments/test", lambda route: route.fulfill(json=warned))
    page.goto("/")
    expect(page.locator("#warnings li")).to_have_text(
        ["Redis has dropped data. <b>Why.</b>", "Take care. <b>Why.</b>"]
    )


def test_the_forms_have_the_agents_defaults_and_limits(page, api):
    settings = api.get("/openapi.json").json()["components"]["schemas"]["Settings"]["properties"]
    create(api)
    page.goto("/")
    for field, setting in [("feedback", "feedback"), ("window", "window_seconds")]:
        expect(page.locator(f"[name={field}]")).to_have_value(str(state(api)[setting]))
    for name in ("min_share", "holdout"):
        limits = [float(page.get_attribute(f"[name={name}]", end)) / 100 for end in ("min", "max")]
        assert limits == [settings[name]["minimum"], settings[name]["maximum"]]
    longest = int(page.get_attribute("[name=experiment]", "maxlength"))
    create(api, "n" * longest)
    refusal = api.post("/experiments", json={"name": "n" * (longest + 1), "arms": ["a"]})
    assert refusal.status_code == 422

"""The answer to "Is my integration working?"."""

import subprocess
from datetime import UTC, datetime, timedelta
from itertools import cycle

from playwright.sync_api import expect

from tests.dashboard.steps import REFRESH, button, create, play, serve, state
from tests.pages import environment

FAULTS = [
    "no_failures",
    "no_rewards",
    "late_rewards",
    "store_evicted",
    "rewards_stopped",
    "all_successes",
    "ambiguous_observes",
    "unmatched_observes",
    "batched_rewards",
    "dominant_unit",
    "nothing_served",
]


def play_healthily(api, decisions=40):
    outcomes = cycle([1, 0])
    play(api, decisions, lambda arm: next(outcomes))


def expect_health(page, answer):
    page.evaluate(REFRESH)
    expect(page.locator("#health .figure")).to_have_text(answer)


def test_each_sign_of_a_broken_integration_needs_a_look_and_says_why(page, api):
    create(api)
    play_healthily(api)
    found = state(api)
    serve(page, found)
    page.goto("/")
    for code in FAULTS:
        found["warnings"] = [{"code": code, "message": f"About {code}."}]
        page.evaluate(REFRESH)
        expect(page.locator("#warnings")).to_contain_text(f"About {code}.")
        expect(page.locator("#health .figure")).to_have_text("Needs a look")
        expect(page.locator("#health")).to_contain_text(page.locator("#warnings b").inner_text())
    found["warnings"] = [{"code": "not_durable", "message": "It is in memory."}]
    expect_health(page, "Yes")


def test_a_healthy_integration_that_breaks_stops_being_green(page, api):
    create(api)
    play_healthily(api)
    page.goto("/")
    expect_health(page, "Yes")
    chooses = [{"experiment": "test", "unit": "undefined"}] * 1000
    for _ in range(2):
        api.post("/choose/batch", json={"requests": chooses}).raise_for_status()
    expect_health(page, "Needs a look")
    expect(page.locator("#health")).to_contain_text("One unit makes most calls.")


def test_yes_takes_enough_rewards_of_both_kinds(page, api):
    create(api)
    play(api, 1, lambda arm: 1)
    page.goto("/")
    expect_health(page, "Too early to tell")
    play(api, 11, lambda arm: 1)
    page.evaluate(REFRESH)
    expect(page.locator("#health .hint")).to_contain_text("Every reward so far is a success")
    play(api, 12, lambda arm: 0)
    expect_health(page, "Yes")


def test_windows_that_closed_in_silence_are_no_evidence(page, api):
    create(api, feedback="successes_only", window_seconds=1)
    api.post("/choose/batch", json={"requests": [{"experiment": "test"}] * 400})
    page.goto("/")
    expect(page.locator("#health")).to_contain_text("400 decisions: 0 successes, 0 pending")
    expect(page.locator("#health .figure")).to_have_text("Too early to tell")
    expect(page.locator("#leader .figure")).to_have_text("None yet")
    expect(page.locator("td.best")).to_have_text(["–", "–"])
    expect(page.locator("#waiting")).to_be_visible()


def test_rewards_from_long_ago_are_no_evidence(page, api):
    create(api)
    play_healthily(api)
    history = api.get("/experiments/test/history").json()
    later = datetime.now(UTC) + timedelta(days=3)
    history["points"][-1]["time"] = later.isoformat()
    page.route("**/history*", lambda route: route.fulfill(json=history))
    page.clock.install(time=later)
    page.goto("/")
    expect_health(page, "Too quiet to tell")
    expect(page.locator("#health")).to_contain_text("0 rewards in the last day")
    play_healthily(api, 4)
    expect_health(page, "Yes")


def test_pausing_the_last_arm_asks_first_and_then_needs_a_look(page, api):
    create(api)
    play_healthily(api)
    page.goto("/")
    button(page, "Pause a").click()
    expect(page.locator("#sure .figure")).to_have_text("Nothing to compare")
    button(page, "Pause b").click()
    button(page, "Cancel").click()
    expect_health(page, "Yes")
    assert state(api)["arms"][1]["active"]
    button(page, "Pause b").click()
    button(page, "Pause it").click()
    expect_health(page, "Needs a look")
    expect(page.locator("#health")).to_contain_text("Every arm is paused")
    expect(page.locator("#leader .figure")).to_have_text("None")


def test_the_first_calls_stay_until_a_reward_arrives(page, api, agent):
    create(api)
    page.goto("/")
    commands = page.locator("#next-calls pre")
    expect(commands).to_have_count(2)
    choose, observe = commands.all_inner_texts()
    subprocess.run(["sh", "-ec", choose], env=environment(agent.url), check=True)
    page.reload()
    expect(page.locator("#waiting h2")).to_have_text("Now send the first reward")
    expect(commands.last).to_be_visible()
    subprocess.run(["sh", "-ec", observe], env=environment(agent.url), check=True)
    page.evaluate(REFRESH)
    expect(page.locator("#waiting")).to_be_hidden()

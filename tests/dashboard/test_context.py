"""Experiments with context. The tests share one page, which a read key opens, and one agent."""

import random
import re
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import drawn, expect_series
from tests.dashboard.steps import (
    PHONE,
    REFRESH,
    button,
    create,
    fits_its_width,
    serve,
    state,
    watched_page,
)
from tests.pages import environment
from tests.processes import AgentProcess

ADMIN, READ = "admin-0123456789abcdef", "read-0123456789abcdef"
MARKUP = "<img src=x> it's & #1"
ARABIC = "عاجل: مجلس المدينة!"


@pytest.fixture(scope="module")
def api():
    with (
        AgentProcess(env={"BANDITD_ADMIN_KEY": ADMIN, "BANDITD_READ_KEY": READ}) as agent,
        httpx.Client(
            base_url=agent.url, headers={"X-API-Key": ADMIN}, trust_env=False, timeout=30
        ) as api,
    ):
        create(api, "plain")
        yield api


@pytest.fixture(scope="module")
def page(browser, api):
    with watched_page(browser, str(api.base_url)) as page:
        page.add_init_script(f"sessionStorage['banditd-key'] ??= '{READ}'")
        page.goto("/")
        yield page


def visit(page, name, key=READ):
    page.evaluate("key => { sessionStorage['banditd-key'] = key }", key)
    page.goto(f"/#{name}")
    page.evaluate(REFRESH)
    expect(page.locator("#name")).to_have_text(name)


def play(api, name, contexts, reward):
    """Make a decision for each context, and report `reward(context, arm)` unless that is None."""
    chooses = [{"experiment": name, "context": context} for context in contexts]
    chosen = api.post("/choose/batch", json={"requests": chooses}).json()["results"]
    outcomes = [
        {"decision_id": one["decision_id"], "reward": earned}
        for context, one in zip(contexts, chosen, strict=True)
        if (earned := reward(context, one["arm"])) is not None
    ]
    api.post("/observe/batch", json={"requests": outcomes}).raise_for_status()


def fill_in(page, *texts):
    """Type each text in a control of its own, from the one that has the focus on."""
    for text in texts[:-1]:
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.type(texts[-1])


def segments(api, name, by):
    return api.get(f"/experiments/{name}/segments", params={"by": by}).json()["segments"]


def test_it_shows_who_gets_which_arm_and_names_no_leader(page, api):
    features = {"basket": "number", "device": "category", "query": {"type": "vector", "size": 2}}
    create(api, context=features, seed=1)
    draw = random.Random(1)
    rates = {("phone", "a"): 0.7, ("desk", "b"): 0.7}
    for _ in range(4):
        visitors = [{"device": one, "basket": draw.random()} for one in ["phone", "desk"] * 50]
        play(
            api,
            "test",
            visitors,
            lambda who, arm: int(draw.random() < rates.get((who["device"], arm), 0.1)),
        )
    asked = []
    page.on("request", lambda request: "/segments" in request.url and asked.append(request.url))
    visit(page, "test")

    found = state(api)
    expect(page.locator("#leader .figure")).to_have_text("No one arm")
    expect(page.locator("#feature-rows bdi").first).to_have_text("device")
    worth = f"{found['features'][1]['gain'] * 10_000:,.0f} successes in 10,000"
    expect(page.locator("#feature-rows tr").first).to_contain_text(worth)
    expect(page.locator("#by option")).to_have_text(["basket", "device"])
    expected = [
        re.compile(
            rf"{arm['name']} gets\s{arm['decisions'] / segment['decisions']:.1%}"
            rf"Rate .*: {arm['successes']}\sof\s{arm['decisions']}$"
        )
        for segment in segments(api, "test", "device")
        for arm in segment["arms"]
    ]
    expect(page.locator("#segment-list li li")).to_have_text(expected)
    assert not re.search(r"P\(best\)|to be best|Estimated", page.locator("main").inner_text())
    expect(page.locator("#headings")).not_to_contain_text("Rate")
    expect_series(page, "#densities", 2)
    for arm, curve in zip(found["arms"], drawn(page, "#densities")["series"], strict=True):
        peak = curve["x"][curve["y"].index(max(curve["y"]))]
        assert peak == pytest.approx(arm["belief"]["mean"], abs=0.02)
    expect(button(page, "Add features")).to_be_disabled()

    # Refreshes leave the typing alone, and ask for no segments while nothing is counted.
    assert asked
    asked.clear()
    page.get_by_label("device", exact=True).focus()
    page.keyboard.type("de")
    with page.expect_response("**/experiments/test"):
        page.evaluate(REFRESH)
    fill_in(page, "sk", "[1, x]\n")
    expect(page.locator("#explain .error")).to_contain_text("takes numbers")
    page.get_by_label("query").fill("[1, -2e-1]")
    with page.expect_response("**/explain") as answered:
        page.keyboard.press("Enter")
    sent = answered.value.request.post_data_json
    assert sent == {"context": {"device": "desk", "query": [1, -0.2]}}
    mean = answered.value.json()["arms"][1]["belief"]["mean"]
    expect(page.locator("#explained-rows tr").first).to_contain_text(re.compile(f"^b.*{mean:.1%}"))
    assert not asked
    page.keyboard.type("0")
    expect(page.locator("#explained")).to_be_hidden()

    play(api, "test", [{}], lambda *_: None)
    page.evaluate(REFRESH)
    expect(page.locator("#health")).to_contain_text("401")
    page.evaluate(REFRESH)
    expect(page.locator("#segment-list h3 bdi").last).to_have_text("Not sent")

    visit(page, "plain")
    expect(page.locator("#context")).to_be_hidden()
    expect(page.locator("#sure")).to_be_visible()


def test_a_shop_declares_features_and_sees_its_segments_in_money(page, api):
    page.expected.append("422")
    visit(page, "plain", ADMIN)
    button(page, "New experiment").click()
    fill_in(page, "shop", "a", "", "", "", "Money", "100")
    button(page, "Add a feature").press("Enter")
    fill_in(page, MARKUP, "", "", "\n7", "Vector", "256\n")
    expect(page.locator("#create .error")).to_contain_text("sizes can add up to at most 256")
    page.get_by_label("Vector size").last.fill("2")
    page.keyboard.press("Enter")
    button(page, "Add features").click()
    fill_in(page, "__proto__", "Number")
    button(page, "Add").press("Enter")
    expect(page.locator("#visitor bdi")).to_have_text(["7", MARKUP, "__proto__"])
    declared = {MARKUP: "category", "7": {"type": "vector", "size": 2}, "__proto__": "number"}
    assert state(api, "shop")["context"] == declared

    script = "\n".join(page.locator("#next-calls pre").all_inner_texts())
    variables = environment(str(api.base_url)) | {"BANDITD_ADMIN_KEY": ADMIN}
    subprocess.run(["sh", "-ec", script], env=variables, check=True)
    play(api, "shop", [{MARKUP: "example"}] * 3, lambda *_: None)
    page.reload()
    page.get_by_label("Segment by").select_option(MARKUP)
    expect(page.locator("#segment-list .hint").last).to_have_text("Average 5.00 over 4 decisions")


def test_many_long_names_stay_text_and_fit_a_phone(page, api):
    arms = [f"{k} {'W' * 60}" for k in range(100)]
    values = [MARKUP, ARABIC, "W" * 256, "(other)", 2**53 + 1, *map(str, range(20))]
    create(api, "wide", arms, context={"W" * 64: "category"}, policy="random", seed=1)
    visitors = [{"W" * 64: value} for value in values[:5] * 15 + values[5:] + [None] * 2]
    play(api, "wide", visitors, lambda who, arm: int(arm < "5"))
    found = state(api, "wide")
    codes = ["many_categories", "model_behind", "contexts_lost"]
    found["warnings"] = [{"code": code, "message": ""} for code in codes]
    for arm in found["arms"]:
        arm["belief"] |= {"mean": 0, "low": 0, "high": 0.2}
    serve(page, found, "wide")
    visit(page, "wide")
    page.set_viewport_size(PHONE)
    button(page, "Explain").click()
    expect(page.locator("#explained-rows tr")).to_have_count(6)
    labels = page.locator("#segment-list h3 bdi:not(.aside)")
    expect(labels).to_have_count(9)
    expect(page.locator("#segment-list .aside")).to_have_text("Not sent")
    assert set(labels.all_inner_texts()[:5]) == set(map(str, values[:5]))
    assert page.locator("#segment-list h3 bdi:dir(rtl)").all_inner_texts() == [ARABIC]
    assert fits_its_width(page)
    button(page, "Show 16 more values").press("Enter")
    expect(labels).to_have_count(25)
    expect(button(page, "Show fewer")).to_be_focused()
    page.get_by_label("Find a value").fill("<IMG")
    expect(labels).to_have_text([MARKUP])
    expect_series(page, "#densities", 6)
    assert max(drawn(page, "#densities")["series"][0]["y"]) > 1
    expect(page.locator("#shown")).to_contain_text("most served first")
    expect(page.locator("#warnings b")).to_have_count(3)
    expect(page.locator("#warnings")).not_to_contain_text("Take care")

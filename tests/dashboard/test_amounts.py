"""Where rewards are amounts, the whole page follows them, and not the conversions."""

import itertools
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import drawn, expect_series
from tests.dashboard.steps import PHONE, REFRESH, button, create, fits_its_width, play, serve, state


def column(page, heading):
    return page.locator(f"td[data-label='{heading}']")


def test_the_arm_that_converts_less_and_earns_more_leads_everywhere(page, api):
    create(api, policy="random", seed=1, holdout=0.5, reward_type="amount", reward_cap=100)
    orders = {"a": itertools.cycle([10, 0]), "b": itertools.cycle([60.25, 150, *[0] * 6])}
    play(api, 400, lambda arm: next(orders[arm]))
    api.patch("/experiments/test", json={"margin": 0.03})  # stores a point of history
    found = state(api)
    cheap, dear = found["arms"]
    assert cheap["probability_best"] > 0.99
    belief, amount, lift = dear["belief"], dear["amount"], found["lift"]
    page.set_viewport_size(PHONE)
    page.goto("/")

    expect(page.locator("#leader p")).to_contain_text(["b", f"about {belief['mean']:.1f} per"])
    expect(page.locator("td.best")).to_have_text(["<0.1%", ">99.9%"])
    order_value = amount["counted"] / dear["successes"]
    expect(column(page, "Per success")).to_have_text(["10.0", f"{order_value:.1f}"])
    expect(column(page, "Conversion").last).to_have_text(f"{dear['rate']:.1%}")
    expect(column(page, "Total").last).to_contain_text(f"{amount['total']:,}".removesuffix(".0"))
    expect(column(page, "Capped")).to_have_text(["0", str(amount["capped"])])
    means = f"{lift['policy']['mean']:.1f} per decision against {lift['holdout']['mean']:.1f}"
    expect(page.locator("#earned")).to_contain_text(means)
    expect(page.locator("#warnings b")).to_contain_text(["Many amounts pass the cap."])
    expect(page.locator("#health .figure")).to_have_text("Yes")
    total = int(cheap["amount"]["total"] + amount["total"])
    expect(page.locator("#experiments")).to_contain_text(f"total {total:,}")

    expect_series(page, "#densities", 2)
    chart = drawn(page, "#densities")
    x, y = (np.array(chart["series"][1][axis]) for axis in "xy")
    inside = y[(belief["low"] < x) & (x < belief["high"])].sum() * (x[1] - x[0])
    assert inside == pytest.approx(0.95, abs=0.01)
    assert "%" not in "".join(chart["ticks"]["x"])
    expect_series(page, "#rates", 2)
    assert drawn(page, "#rates")["series"][1]["y"][-1] == pytest.approx(belief["mean"])
    assert fits_its_width(page)

    found["verdict"] |= {"status": "running", "arm": None}
    serve(page, found)
    for code, reason, health in [
        ("rates_disagree", "The averages pool unlike periods", "Yes"),
        ("unreported_zeros", "With zeros unreported", "Needs a look"),
    ]:
        found["warnings"] = [{"code": code, "message": ""}]
        page.evaluate(REFRESH)
        expect(page.locator("#leader p")).to_contain_text(["Cannot tell", reason])
        expect(page.locator("#health .figure")).to_have_text(health)


def test_scores_have_no_conversion_and_any_size_is_readable(page, api):
    create(api, policy="random", seed=1, reward_type="amount", reward_cap=1)
    play(api, 60, {"a": 0.002, "b": 0.003}.get)
    found = state(api)
    serve(page, found)
    page.goto("/")
    expect(column(page, "Per decision")).to_have_text([re.compile(r"^0\.00\d{3}$")] * 2)
    expect(page.locator("#health .figure")).to_have_text("Yes")
    expect(page.locator("#experiment")).not_to_contain_text(re.compile("Conversion|convert"))

    # New columns and figures leave the keyboard where it was.
    button(page, "Pause b").focus()
    found["reward_cap"] = 1e9
    a, b = found["arms"]
    a["belief"] |= {"mean": 3e-8, "low": 2e-8, "high": 4e-8}
    b["belief"] |= {"mean": 12_340_000, "low": 12_310_000, "high": 12_370_000}
    b["amount"]["total"], b["rate"] = -1234.5, 0.5
    page.evaluate(REFRESH)
    intervals = ["2.000e\u22128 – 4.000e\u22128", "12.31M – 12.37M"]
    expect(column(page, "95% interval")).to_have_text(intervals)
    expect(column(page, "Conversion")).to_have_text(["100%", "50.0%"])
    expect(column(page, "Total").last).to_have_text("\u22121,234.50")
    expect(page.locator("#leader")).to_contain_text("A decision under 0 counts as 0")
    expect(button(page, "Pause b")).to_be_focused()


def test_a_shop_is_created_by_keyboard_and_its_first_calls_work(page, api):
    page.expected.append("422")
    page.goto("/")
    button(page, "Create an experiment").click()
    policy, cap = page.locator("[name=policy]"), page.locator("[name=cap]")
    expect(policy).to_have_value("auto")
    expect(cap).to_be_hidden()
    page.locator("[name=experiment]").focus()
    for text in ("test", "a\nb", "", "", "", "Money"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(policy).not_to_contain_text("optimal")
    page.keyboard.press("Enter")
    expect(page.locator("[name=cap]:invalid")).to_be_focused()
    page.locator("[name=settle]").select_option(label="Wait 7 days")
    page.keyboard.type("499.5\n")
    expect(page.locator("#create .error")).to_contain_text("wait for refunds cannot be longer")
    page.locator("[name=window]").select_option(label="30 days")
    cap.press("Enter")

    expect(page.locator("#settings")).to_contain_text(
        "Policy auto · amounts capped at 499.5 · verdict waits 7 days for refunds · successes only"
    )
    expect(column(page, "Per decision")).to_have_text(["–", "–"])
    for command in page.locator("#next-calls pre").all_inner_texts():
        url, body = re.fullmatch(r"curl (\S+) .* -d '(.*)'", command, re.DOTALL).groups()
        api.post(url, content=body).raise_for_status()
    assert "event_id" in json.loads(body)
    page.evaluate(REFRESH)
    expect(page.locator("#experiments")).to_contain_text("total 19.99")

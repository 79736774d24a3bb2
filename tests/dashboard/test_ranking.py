"""Experiments that rank lists."""

import subprocess

from playwright.sync_api import expect

from tests.dashboard.charts import expect_series
from tests.dashboard.steps import PHONE, REFRESH, button, create, fits_its_width, serve, state
from tests.pages import environment

MARKUP = "<img src=x> it's"


def test_a_ranking_is_created_called_and_steered_with_only_what_it_takes(page, api, agent):
    page.goto("/")
    button(page, "Create an experiment").click()
    form = page.locator("#create")
    form.locator("[name=experiment]").fill("test")
    form.locator("[name=arms]").fill("\n".join([MARKUP, *"bcdefgh"]))
    # What was begun for one arm must neither be required nor sent.
    form.locator("[name=policy]").select_option("greedy")
    form.locator("[name=reward]").select_option("money")
    button(page, "Add a feature").click()
    form.get_by_label("Each visitor is shown").select_option("list")
    form.get_by_label("Arms in each list").fill("2")
    for gone in ("[name=reward]", "[name=cap]", "[value=decide]", "summary", ".declared"):
        expect(form.locator(gone)).to_be_hidden()
    button(page, "Create").click()
    expect(page.get_by_role("link", name="test")).to_contain_text("lists of 2")
    assert (state(api)["positions"], state(api)["feedback"]) == (2, "successes_only")
    expect(page.locator("#order .summary")).to_contain_text("None yet")
    expect(page.locator("#exposure .summary")).to_contain_text("no position is shown to differ")

    script = "\n".join(page.locator("#next-calls pre").all_inner_texts())
    subprocess.run(["sh", "-ec", script], env=environment(agent.url), check=True)
    page.evaluate(REFRESH)
    expect(page.locator("#health")).to_contain_text("2 decisions: 1 success")
    expect(page.locator("#order bdi").first).to_have_text(MARKUP)
    expect(page.locator("#earned")).to_contain_text("a random order")
    for name in ("Finish", "Pin b"):
        expect(button(page, name)).to_be_hidden()

    button(page, "Steering").click()
    expect(page.locator("#steer :is(input, select):visible")).to_have_count(2)
    page.get_by_label("Holdout, %").fill("10")
    button(page, "Apply").click()
    expect(page.locator("#settings")).to_contain_text("holdout 10%")


def test_the_order_is_by_belief_and_nothing_that_ignores_position_compares_arms(page, api):
    create(api, arms=["top", "paused", "low", "new", "last"], positions=3)
    found = state(api) | {
        "exposure": [1, 0.6, 0.3],
        "exposure_intervals": [[1, 1], [0.55, 0.66], [0.25, 0.36]],
    }
    for arm, mean, wins in zip(
        found["arms"], (0.2, 0.9, 0.3, 0.1, 0.05), (77, 5, 9, 0, 3), strict=True
    ):
        arm |= {"decisions": 2 * wins, "successes": wins, "failures": wins, "rate": 0.777}
        arm |= {"period_weighted_rate": 0.777, "active": arm["name"] != "paused"}
        arm["belief"] |= {"mean": mean, "low": mean - 0.01, "high": mean + 0.01}
    serve(page, found)
    page.set_viewport_size(PHONE)
    page.goto("/")
    expect(page.locator("#order li")).to_have_text(
        ["low 30.0% 29.0% to 31.0%", "top 20.0% 19.0% to 21.0%", "new Untried10.0% 9.00% to 11.0%"]
    )
    expect(page.locator("#exposure li")).to_have_text(
        ["100% by definition", "60% 55% to 66%", "30% 25% to 36%"]
    )
    expect(page.locator("#exposure .summary")).to_contain_text("position 3, an arm gets about 30%")
    expect(page.locator("#answer")).to_have_text("Keep it running")
    expect(page.locator("#experiment")).not_to_contain_text("77.7%")
    expect_series(page, "#densities", 5)
    for gone in ("#sure", "#rates", "#offer"):
        expect(page.locator(gone)).to_be_hidden()
    assert fits_its_width(page)

    found["warnings"] = [{"code": "no_failures", "message": "Report them."}]
    page.evaluate(REFRESH)
    expect(page.locator("#order")).to_contain_text("every arm looks perfect")
    expect(page.locator("#ranking li")).to_have_count(0)

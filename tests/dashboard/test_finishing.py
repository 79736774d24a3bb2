"""Experiments that run themselves: setting one up, following it, finishing and reopening it."""

from playwright.sync_api import expect

from tests.dashboard.steps import (
    PHONE,
    REFRESH,
    button,
    create,
    fits_its_width,
    play,
    quoted,
    serve,
    state,
)
from tests.processes import wait_until

MARKUP = "<img src=x>"


def sent_by(page, name):
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        button(page, name).click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    return sent.value.post_data_json


def test_a_race_is_created_and_finishes_itself_behind_an_open_form(page, api):
    page.expected += ["412"]
    page.goto("/")
    button(page, "Create an experiment").click()
    form = page.locator("#create")
    form.locator("[name=experiment]").fill("test")
    form.locator("[name=arms]").fill(f"a\n{MARKUP}")
    form.locator("[name=policy]").select_option("thompson")
    button(page, "Add a feature").click()
    expect(form.get_by_label("Decide on a winner")).to_be_disabled()
    button(page, "Remove this feature").click()
    form.get_by_label("Decide on a winner").check()
    expect(button(page, "Add a feature")).to_be_disabled()
    form.locator("summary").click()
    expect(form.locator("[name=on_shift]")).to_be_hidden()
    button(page, "Add a guardrail").click()
    page.keyboard.type(f"{MARKUP}\n")
    expect(form.locator(".error")).to_contain_text("compare each arm with a control")
    form.locator("[name=control]").select_option("a")
    button(page, "Create").click()
    expect(page.locator("#race")).to_contain_text("2 arms are in the race")
    expect(page.locator("#earned")).not_to_contain_text("holdout")

    button(page, "Steering").click()
    page.locator("#steer").get_by_label("Tolerance").fill("25")
    play(api, 300, lambda arm: int(arm == MARKUP))
    wait_until(lambda: state(api)["finished"], 30)
    guardrails = [{"name": MARKUP, "cap": 1, "tolerance": 0.25}]
    button(page, "Apply").click()
    expect(page.locator("#steer .conflict li")).to_contain_text(["Finished on", "Dropped from"])
    assert sent_by(page, "Apply anyway") == {"guardrails": guardrails}
    expect(page.locator("#served")).to_contain_text(f"Everyone gets {quoted(MARKUP)}")
    expect(page.locator("#rows .badge")).to_have_text(["Control, Dropped", "Winner, Served to all"])
    expect(page.locator("#sure .figure")).to_have_text("95% confidence")
    expect(page.locator("#experiments")).to_contain_text("Finished")
    expect(page.locator("#arms button:visible")).to_have_text(["Expiry", "Remove"] * 2)
    expect(page.locator("#race:visible, main img")).to_have_count(0)
    expect(page.locator("#event-list li")).to_contain_text(
        ["by a caller with no key", f"Finished on '{MARKUP}'", "'a' is dropped"]
    )

    button(page, "Reopen").click()
    assert sent_by(page, "Start a new test") == {"finished": None}
    expect(button(page, "Finish")).to_be_focused()
    expect(page.locator("#rows .badge")).to_have_text(["Control", ""])


def test_finishing_says_what_the_verdict_does_not_back(page, api):
    create(api, policy="random", seed=1, min_share=0.1)
    page.goto("/")
    button(page, "Finish").click()
    expect(page.locator("#advice")).to_contain_text("There is no verdict yet")
    play(api, 200, lambda arm: int(arm == "b"))
    button(page, "Finish on this arm").click()
    expect(page.locator("#finish .error")).to_contain_text("nothing was sent")
    expect(page.locator("#advice")).to_contain_text(f"the verdict names {quoted('b')}")
    assert sent_by(page, "Finish on this arm") == {"finished": "a"}
    expect(page.locator("#sentence")).to_contain_text("That is not the winner")

    api.patch("/experiments/test", json={"finished": None})
    page.evaluate(REFRESH)
    button(page, "Finish").click()
    expect(page.locator("[name=chosen]")).to_have_value("b")
    api.patch("/experiments/test", json={"finished": "a"})
    button(page, "Finish on this arm").click()
    expect(page.locator("#finish .error")).to_contain_text("It has just been finished")
    expect(page.locator("#sentence")).to_contain_text("There was no verdict")
    assert state(api)["finished"] == "a"


def test_the_advice_suits_a_control_and_deciding_clears_what_is_in_its_way(page, api):
    arms = [
        {"name": name, "imported": {"successes": successes, "failures": 1000}}
        for name, successes in [("a", 200), ("b", 100)]
    ]
    create(api, arms=arms, policy="thompson", control="a", half_life_seconds=86400)
    page.goto("/")
    button(page, "Speed up the verdict").click()
    assert sent_by(page, "Apply") == {"min_share": 0.2}
    api.patch("/experiments/test", json={"holdout": 0.5, "on_shift": "forget"})
    page.evaluate(REFRESH)
    expect(page.locator("#settings")).to_contain_text("holdout 50%")
    expect(page.locator("#offer")).to_be_hidden()

    button(page, "Steering").click()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#cleared")).to_contain_text("set the policy to auto, clear the minimum")
    page.keyboard.press("Enter")
    expect(page.locator("#settings")).to_contain_text("Goal: decide")


def test_gains_harms_and_events_are_folded_and_fit_a_phone(page, api):
    arms = ["a", "W" * 200, *(f"arm {k}" for k in range(8))]
    create(api, arms=arms, control="a", guardrails=[{"name": "refund"}])
    for size in range(6):
        api.patch("/experiments/test", json={"log_size": size})
    found = state(api)
    found["lift"] = {"relative": 0.1, "low": 0.02, "high": 0.2, "extra_successes": None}
    found["arms"][1]["versus_control"] = {"relative": 0.12, "low": -0.03, "high": 0.3}
    for arm, harmed in [(found["arms"][0], 20), (found["arms"][-1], 50)]:
        arm["harms"][0] |= {"trials": 1000, "harmed": harmed, "counted": harmed}
        arm["harms"][0] |= {"mean": harmed / 1000, "breached": harmed > 20}
    serve(page, found)
    page.set_viewport_size(PHONE)
    page.goto("/")
    expect(page.locator("#earned .hint")).to_have_text("Over the control, likely +2% to +20%.")
    expect(page.locator("#gain-list .reading")).to_have_text(["+12% −3% to +30%", *["–"] * 5])
    expect(page.locator("#breaches")).to_contain_text("and is still served")
    rows = page.locator("#guardrails tbody tr")
    expect(rows.nth(0).locator("> *")).to_have_text(["a Control", "2.00%", "–", "20 of 1,000"])
    expect(rows.nth(1).locator("> *")).to_have_text(
        ["arm 7 Breached", "5.00%", "+150%", "50 of 1,000"]
    )
    assert fits_its_width(page)

    button(page, "Show 2 more events").click()
    last = api.get("/experiments/test/events").json()["events"][-1]["id"]
    with page.expect_request(f"**/events?cursor={last}"):
        api.patch("/experiments/test", json={"log_size": 9})
        page.evaluate(REFRESH)
    expect(page.locator("#event-list p").first).to_have_text("Changed: log_size from 5 to 9.")
    expect(page.locator("#event-list li")).to_have_count(8)


def test_a_race_says_what_it_needs_and_asks_before_it_is_restarted(page, api):
    create(api, arms=["a", "b", {"name": "c", "active": False}], goal="decide")
    found = state(api)
    found["arms"][2]["dropped_by"] = "a"
    found["verdict"]["decisions_needed"] = 43000
    serve(page, found)
    page.goto("/")
    expect(page.locator("#race b")).to_have_text("About 43,000 more decisions")
    button(page, "Resume c").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("starts a new test")
    assert sent_by(page, "Resume it") == {"arms": [{"name": "c", "active": True}]}

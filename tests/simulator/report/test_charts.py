from dataclasses import replace

import pytest
from playwright.sync_api import expect

from banditd.report_file import save_report
from simulator.inputs.problem import ReplayProblem
from simulator.replay.runs import contestants, plan_runs
from simulator.report.from_runs import replay_story
from tests.dashboard.charts import drawn, expect_series, point_at

NAMES = ("<img src=x onerror=alert(1)>", "W" * 200)


@pytest.fixture
def page(open_report, tmp_path):
    """The first arm never pays, and the second always does."""
    problem = ReplayProblem((0.0, 1.0), 4, 1)
    runs = plan_runs(problem, contestants(["random", "ucb1"]))
    for run in runs:
        run.actions.extend([0, 1, 1, 1] if run.policy.label == "ucb1" else [0, 1, 0, 0])
    save_report(tmp_path / "report.html", replace(replay_story(problem, runs, "", ""), arms=NAMES))
    return open_report(tmp_path / "report.html")


def lines(page):
    return {one["label"]: one["y"] for one in drawn(page, "#regret")["series"] if one["label"]}


def test_regret_is_read_by_pointing_and_the_legend_hides_a_line(page):
    assert lines(page) == {"random": [0, 1, 1, 2, 3], "ucb1": [0, 1, 1, 1, 1]}
    point_at(page, "#regret", across=0.75)
    expect(page.locator("#regret .tip > *")).to_have_text(["Round 3", "ucb1: 1.00", "random: 2.00"])
    page.mouse.move(0, 0)
    expect(page.locator("#regret .tip")).to_be_hidden()

    entry = page.locator("#regret-legend").get_by_role("button", name="random")
    entry.press("Enter")
    page.emulate_media(color_scheme="dark")
    expect(entry).to_have_attribute("aria-pressed", "false")
    assert list(lines(page)) == ["ucb1"]
    entry.dblclick()
    assert list(lines(page)) == ["random"]
    entry.click()
    expect_series(page, "#regret", 0)


def test_shares_follow_the_chosen_policy_and_names_stay_text(page):
    expect(page.locator("#shares-legend > *")).to_have_text(
        [f"{NAMES[0]}: 25.0%", f"{NAMES[1]}: 75.0%"]
    )
    for policy, first, second in [("ucb1", 0, 100), ("random", 100, 0)]:
        page.locator("#policies").get_by_text(policy).click()
        point_at(page, "#shares", across=0.55)
        expect(page.locator("#shares .tip > *")).to_have_text(
            ["Round 3", f"{NAMES[1]}: {second}.0%", f"{NAMES[0]}: {first}.0%"]
        )
    expect(page.locator("img")).to_have_count(0)


def test_the_run_shows_each_arm_at_the_chosen_round(page):
    assert drawn(page, "#run")["ticks"]["tallies"] == [["1.665", "0 / 1"], ["1.961", "3 / 3"]]
    point_at(page, "#run", down=0.75)
    expect(page.locator("#run .tip > *")).to_have_text(
        [NAMES[1], "index 1.961 = observed rate 1.000 + bonus 0.9614", "true mean 1"]
    )
    page.get_by_role("button", name="Posteriors").click()
    page.get_by_role("slider").fill("1")
    assert drawn(page, "#run")["ticks"]["tallies"] == [["0 / 1"], ["1 / 1"]]
    point_at(page, "#run", down=0.25)
    expect(page.locator("#run .tip > *")).to_have_text(
        [NAMES[0], "Beta(1, 2), mean 0.333", "true mean 0"]
    )

"""What a reader takes from the reports of real commands, on a phone."""

import json

import pytest
from playwright.sync_api import expect

from banditd.report_file import save_report
from simulator.inputs.table import RewardTable, TableProblem
from simulator.replay.runs import contestants, plan_runs
from simulator.report.from_runs import replay_story
from tests.dashboard.charts import drawn, plot_area, point_at

HEROES = [f"homepage_hero_v{n:02}_mobile" for n in range(30)]
CHART = "Chart.getChart(document.querySelector(`${id} canvas`))"


def series(page, chart):
    return {one["label"]: one for one in drawn(page, chart)["series"]}


def go_to(page, round_):
    rounds = json.loads(page.locator("#story").text_content())["rounds"]
    page.get_by_role("slider").fill(str(rounds.index(round_)))


def plot_size(page, chart):
    area = plot_area(page, chart)
    return area["width"], area["height"]


def inks(page, legend):
    entries = page.locator(f"{legend} > *")
    return entries.evaluate_all("all => all.map(one => one.style.getPropertyValue('--colour'))")


def table_of(tmp_path, names, best):
    """Only the best column ever pays."""
    row = ",".join(str(int(name == best)) for name in names)
    (tmp_path / "rewards.csv").write_text("\n".join([",".join(names), *[row] * 100]), "utf-8")
    return tmp_path / "rewards.csv"


@pytest.mark.parametrize(("runs", "verdict"), [(2000, "unlikely to be luck"), (30, "may be luck")])
def test_the_result_comes_first_with_the_terminals_table(simulated, runs, verdict):
    page = simulated(f"--policy mean_std --policy thompson --policy ucb1 --runs {runs} --seed 1")
    printed = {line.split()[0]: line.split() for line in page.printed.splitlines()[3:6]}
    shown = [row.split() for row in page.locator("#result tbody tr").all_inner_texts()]
    assert [sorted(row) for row in shown] == [sorted(row) for row in printed.values()]
    _, _, _, regret, difference, *_ = printed["mean_std"]
    conclusion = page.locator("#conclusion")
    expect(conclusion).to_be_in_viewport()
    expect(conclusion).to_contain_text(
        f"mean_std had the lowest regret, {regret}, "
        f"which is {difference.removeprefix('-')} less than thompson_beta."
    )
    expect(conclusion).to_contain_text(verdict)
    expect(page.locator("#result .leader").get_by_text(difference)).to_be_in_viewport(ratio=1)


def test_the_charts_open_on_the_leader_wherever_it_is_listed(simulated):
    page = simulated("--policy thompson --policy mean_std:c=1000 --runs 30")
    expect(page.locator("#policies [aria-pressed=true]")).to_have_text("thompson_beta")


def test_a_band_says_what_it_is(simulated):
    """The regret of `random` here is Binomial(100, 1/2): its deviation is 5, and its error 0.25."""
    page = simulated("--policy random --means 0,1 --horizon 100 --runs 400")
    for button, words, width in [
        ("Error of the mean", "95% interval of that mean", 2 * 2 * 0.25),
        ("Spread of runs", "10th to 90th percentile of single runs", 2 * 1.28 * 5),
    ]:
        page.get_by_role("button", name=button).click()
        expect(page.locator("#band-caption")).to_contain_text(words)
        _, low, high = (one["y"][-1] for one in drawn(page, "#regret")["series"])
        assert high - low == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize("names", [HEROES, [f"{'W' * 90}{middle}{'W' * 90}" for middle in "ab"]])
def test_labels_differ_are_not_cut_off_and_are_spelt_out(simulated, tmp_path, names):
    page = simulated("--policy ucb1 --runs 1 --table", table_of(tmp_path, names, names[-1]))
    labels = drawn(page, "#run")["ticks"]["y"]
    assert len(set(labels)) == len(names)
    expect(page.locator("#names dt")).to_have_text(labels)
    expect(page.locator("#names dd")).to_have_text(names)
    spare = f"""id => {{
        const {{ctx, chartArea, scales: {{y}}}} = {CHART};
        ctx.font = y.getLabelItems()[0].font.string;
        const widths = y.ticks.map(({{label}}) => ctx.measureText(label).width);
        return chartArea.left - Math.max(...widths);
    }}"""
    assert page.evaluate(spare, "#run") > 6
    assert plot_size(page, "#run")[0] > 150


def test_many_arms_and_policies_leave_room_and_the_leaders_are_named(simulated, tmp_path):
    crowd = " ".join(f"--policy mean_std:c={c}" for c in range(10, 21))
    table = table_of(tmp_path, HEROES, HEROES[23])
    page = simulated(f"{crowd} --policy bayes_greedy --runs 1 --table", table)
    expect(page.locator("#regret-legend > *").first).to_have_text("bayes_greedy: 23.00")
    expect(page.locator("#shares-legend > *").first).to_have_text(f"{HEROES[23]}: 77.0%")
    for chart in ("#regret", "#shares"):
        assert min(plot_size(page, chart)) > 230
        assert len(set(inks(page, f"{chart}-legend")[:9])) == 9
    page.locator("#policies").get_by_text("c=20").click()
    colours = inks(page, "#regret-legend")
    assert colours.count(colours[-1]) == 1


def test_the_arm_that_a_policy_ends_on_is_named_however_late_it_came(simulated):
    means = ",".join(["0"] * 19 + ["1"])
    page = simulated(f"--means {means} --late-arm 195 --policy ucb1 --runs 1")
    expect(page.locator("#shares-legend")).to_contain_text("arm 19: 2.5%")


def test_the_axis_and_the_true_means_follow_the_round(simulated):
    page = simulated(
        "--means 0.05,0.5 --change 1000:0.05,0.01 --half-life 100 --horizon 3000",
        *("--policy", "thompson", "--runs", 1),
    )
    assert drawn(page, "#run")["range"][1] <= 0.3
    assert series(page, "#run")["true mean"]["x"] == [0.05, 0.01]
    go_to(page, 808)
    assert drawn(page, "#run")["range"][1] >= 0.6
    assert series(page, "#run")["true mean"]["x"] == [0.05, 0.5]


def test_an_index_policy_can_be_followed_step_by_step(simulated):
    page = simulated("--means 0,1,0 --policy ucb1 --runs 1")
    go_to(page, 1)
    expect(page.locator("#step")).to_have_text(
        "Round 1: ucb1 played \u2068arm 0\u2069 and was paid 0."
    )
    go_to(page, 2)
    expect(page.locator("#step")).to_contain_text("arm 1\u2069 and was paid 1.")
    assert drawn(page, "#run")["ticks"]["tallies"] == [
        ["1.177", "0 / 1"],  # sqrt(2 ln 2)
        ["2.177", "1 / 1"],
        ["untried", "0 / 0"],
    ]
    drawing = series(page, "#run")
    assert (drawing["untried"]["y"], drawing["mean"]["y"]) == ([2, 2], [0, 1])
    assert "highest" not in drawing


def test_a_negative_bonus_is_taken_off_the_bar(simulated):
    """Beta(2, 1) has the mean 2/3, and its quantile at 0.09 is 0.3."""
    page = simulated("--means 1 --policy bayes_ucb:delta=0.91 --horizon 1 --runs 1")
    drawing = series(page, "#run")
    assert drawing["mean"]["x"] == [pytest.approx([0, 0.3], abs=1e-5)]
    assert drawing["negative bonus"]["x"] == [pytest.approx([0.3, 2 / 3], abs=1e-5)]
    expect(page.locator("#caption")).to_contain_text("A negative bonus is the hollow part")


@pytest.mark.parametrize("flag", ["--delay 5", "--batch 5", "--half-life 5"])
def test_evidence_that_lags_or_fades_is_not_passed_off_as_pay(simulated, flag):
    page = simulated(f"--means 1 --policy thompson --horizon 3 --runs 1 {flag}")
    expect(page.locator("#step")).to_have_text("Round 3: thompson_beta played \u2068arm 0\u2069.")


@pytest.mark.parametrize("added", [1900, 1925])
def test_a_late_arm_is_nowhere_before_it_is_added(simulated, added):
    page = simulated(f"--means 0,0,1 --late-arm {added} --horizon 2000 --policy ucb1 --runs 1")
    shares = series(page, "#shares")["arm 2"]
    steps = list(zip(shares["x"], shares["y"], strict=True))
    assert {share for start, share in steps if start < added} == {0}
    assert dict(steps)[added] == pytest.approx(1)
    point_at(page, "#shares")
    expect(page.locator("#shares .tip .swatch")).to_have_count(2)

    go_to(page, 1004)
    assert drawn(page, "#run")["ticks"]["tallies"][2] == ["not yet"]
    assert all(y < 1.5 for one in drawn(page, "#run")["series"] for y in one["y"])


def test_a_chart_fills_its_box_from_the_first_frame(simulated):
    page = simulated("--policy greedy --runs 1")
    page.add_init_script("ResizeObserver.prototype.observe = () => {}")  # which would mend it later
    page.reload()
    for chart in ("#regret", "#shares", "#run"):
        box, canvas = (page.locator(each).bounding_box() for each in (chart, f"{chart} canvas"))
        assert canvas == pytest.approx(box, abs=1)


def test_a_table_has_column_averages_and_no_true_means(simulated, open_report, tmp_path):
    problem = TableProblem.of(RewardTable(("a", "b"), [[0, 1]]), None, 1)
    (run,) = plan_runs(problem, contestants(["greedy"]))
    run.pull(0)
    save_report(tmp_path / "replay.html", replay_story(problem, [run], "", ""))
    for opened in (
        lambda: open_report(tmp_path / "replay.html"),
        lambda: simulated("--policy greedy --runs 1 --table", table_of(tmp_path, "ab", "b")),
    ):
        page = opened()
        point_at(page, "#run", down=0.75)
        expect(page.locator("#run .tip")).to_contain_text("column average 1")
        expect(page.locator("section").last).not_to_contain_text("true mean")

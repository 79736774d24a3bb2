import json

import pytest

from tests.banditd.test_simulate_command import run


def printed(flags, *more):
    result = run(f"--json {flags}", *more)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_given_exposure_is_learned_and_the_baseline_learns_none():
    flags = "--exposure 1,0.3,0.6 --means 0.6,0.5,0.4,0.1 --runs 2 --horizon 5000 --policy auto"
    blind, auto = printed(flags)["summary"].values()
    assert auto["mean_exposure"] == pytest.approx([1, 0.3, 0.6], rel=0.2)
    assert 0 < auto["mean_exposure_error"] < 0.3
    assert (blind["mean_exposure"], blind["regret_ratio"]) == (None, 1)
    ratio = auto["mean_pseudo_regret"] / blind["mean_pseudo_regret"]
    assert auto["regret_ratio"] == pytest.approx(ratio, rel=1e-3)


def test_by_default_three_policies_meet_an_exposure_that_falls_to_a_third():
    lines = run("--positions 3 --runs 1 --horizon 20").stdout.splitlines()
    assert lines[0].startswith("Lists of 3, with exposure 1, 0.58, 0.33. 30 arms")
    labels = [line.split()[0] for line in lines if "  " in line]
    assert labels == ["policy", "position-blind", "random", "thompson_beta", "auto"]


def test_a_result_depends_on_the_seed_and_the_timing_and_not_on_other_policies():
    def regret(flags):
        figures = printed(f"--positions 2 --arms 5 --runs 2 --horizon 60 --policy auto {flags}")
        return figures["summary"]["auto"]["mean_pseudo_regret"]

    assert regret("") == regret("--policy random")
    flags = ["", "--seed 1", "--batch 30", "--delay 20", "--half-life 5"]
    assert len({regret(each) for each in flags}) == len(flags)


def test_equal_arms_have_no_ratio():
    summary = printed("--positions 2 --means 0.1,0.1 --runs 1 --horizon 5")["summary"]
    assert {figures["regret_ratio"] for figures in summary.values()} == {None}


def test_past_tests_of_different_sizes_are_played_in_whole_passes(tmp_path):
    rows = [f"t{test},a{arm},100,{arm}" for test in (2, 3, 4) for arm in range(test)]
    (tmp_path / "t.csv").write_text("\n".join(["test_id,arm,impressions,clicks", *rows]))
    flags = "--horizon 5 --policy auto --problems"
    assert printed(f"--positions 2 {flags}", tmp_path / "t.csv")["problem"]["runs"] == 12
    assert "at least 3 arms, not 2" in run(f"--positions 3 {flags}", tmp_path / "t.csv").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--positions 1", "from 2 to 20 positions, not 1"),
        ("--positions 21", "from 2 to 20 positions, not 21"),
        ("--exposure 1", "from 2 to 20 positions, not 1"),
        ("--positions 3 --exposure 1,0.5", "--positions is 3, but --exposure lists 2"),
        ("--exposure 1;0.5", "--exposure takes numbers and commas"),
        ("--exposure 0.8,0.5", "starts at 1, not 0.8"),
        ("--exposure 1,0", "over 0 and at most 1, not 0"),
        ("--exposure 1,70", "over 0 and at most 1, not 70"),
        ("--exposure 1,nan", "over 0 and at most 1, not nan"),
        ("--positions 3 --means 0.1,0.2", "3 positions need at least 3 arms, not 2"),
        ("--positions 3 --policy ucb1", "ucb1 cannot rank"),
        ("--positions 3 --policy optimal", "optimal cannot rank"),
        ("--positions 3 --runs 0", "runs must be from 1"),
        ("--positions 3 --seed -1", "the seed must be 0 or more"),
        ("--positions 3 --horizon 0", "the horizon must be from 1"),
        ("--positions 3 --horizon 1000000000", "would take hours"),
        ("--positions 3 --runs 10000", "would take hours"),
    ],
)
def test_bad_input_is_refused(flags, message):
    result = run(flags)
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    "flag",
    [
        *("--table t.csv", "--label y", "--context x", "--type x=number", "--shuffle"),
        *("--arm-column a", "--amounts t.csv", "--reward-column r", "--price-factors 1,2"),
        *("--reward-cap 5", "--tell-prior", "--warm-start", "--change 5:0.1,0.2"),
        *("--late-arm 5", "--report r.html"),
    ],
)
def test_flags_that_lists_would_ignore_are_refused(flag):
    result = run(f"--positions 2 {flag}")
    assert result.exit_code == 2
    assert f"{flag.split()[0]} does not combine with --positions" in result.stderr

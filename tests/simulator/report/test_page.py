import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest

from banditd.report_file import save_report
from simulator.inputs.problem import ReplayProblem
from simulator.replay.runs import contestants, plan_runs
from simulator.report.from_runs import replay_story
from simulator.report.page import check_report_path
from simulator.report.story import MAX_CHECKPOINTS, checkpoints


def story_of(policy, *actions):
    """Arm 0 never pays and arm 1 always does."""
    problem = ReplayProblem((0.0, 1.0), len(actions[0]), len(actions))
    runs = plan_runs(problem, contestants([policy]))
    for run, played in zip(runs, actions, strict=True):
        run.actions.extend(played)
    return replay_story(problem, runs, "", "")


def written(tmp_path, story):
    save_report(tmp_path / "report.html", story)
    page = (tmp_path / "report.html").read_text("utf-8")
    return page, json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


@pytest.mark.parametrize("horizon", [1, 200, 201, 399, 10**9])
def test_checkpoints_rise_to_the_horizon_and_are_bounded(horizon):
    rounds = checkpoints(horizon)
    assert (rounds[0], rounds[-1], len(rounds)) == (1, horizon, min(horizon, MAX_CHECKPOINTS))
    assert (np.diff(rounds) > 0).all()


def test_the_page_holds_the_runs_and_the_policys_index(tmp_path):
    _, document = written(tmp_path, story_of("ucb1", [0, 1, 1], [0, 1, 0]))
    (policy,) = document["policies"]
    assert policy["regret"] == [1, 1, 1.5]
    assert [edge[-1] for edge in policy["bands"]["spread"]] == [1.1, 1.9]
    # Student's t at one degree of freedom is 12.706, and the standard error is 0.5.
    assert [edge[-1] for edge in policy["bands"]["error"]] == pytest.approx([0, 7.853], abs=1e-3)
    assert (policy["played"], policy["paid"]) == ([[[0, 1]], [[1, 1]], [[1, 1]]], [0, 1, 1])
    assert policy["shares"] == [[1, 0], [0, 1], [0.5, 0.5]]
    assert (policy["successes"][-1], policy["failures"][-1]) == ([0, 2], [1, 0])
    assert policy["index"]["mean"] == [[0, None], [0, 1], [0, 1]]
    bonuses = [math.sqrt(2 * math.log(3) / trials) for trials in (1, 2)]
    assert policy["index"]["bonus"][-1] == pytest.approx(bonuses, abs=1e-6)


def test_the_index_counts_pending_decisions_as_the_policy_does(tmp_path):
    story = story_of("mean_std", (1, 1), (1, 1))
    [policy] = story.policies
    waiting = replace(policy, awaited=np.array([[0.0, 0.0], [50.0, 0.0]]))
    bonuses = [
        written(tmp_path, replace(story, policies=(each,)))[1]["policies"][0]["index"]["bonus"]
        for each in (policy, waiting)
    ]
    assert bonuses[1][0] == bonuses[0][0]
    assert bonuses[1][1][0] < bonuses[0][1][0] - 0.1


def test_a_bayesian_index_starts_from_the_posterior_mean(tmp_path):
    _, document = written(tmp_path, story_of("mean_std", [1]))
    index = document["policies"][0]["index"]
    assert index["mean"][0] == pytest.approx([1 / 2, 2 / 3], abs=1e-6)
    assert index["bonus"][0] == pytest.approx([2 / 12**0.5, 2 / 18**0.5], abs=1e-6)


def test_no_decision_is_lost_between_checkpoints():
    story = story_of("thompson", [0] * 333 + [1] * 667)
    (policy,) = story.policies
    assert np.diff(story.rounds, prepend=0) @ policy.shares == pytest.approx([333, 667])
    assert ((policy.successes + policy.failures).sum(axis=1) == story.rounds).all()


def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    name = "</script><img src=x> $title"
    story = replace(story_of("thompson", [0]), arms=(name, "b"), title=name, description=name)
    page, document = written(tmp_path, replace(story, note=name))
    assert document["arms"] == [name, "b"]
    assert "<img src=x>" not in page
    assert page.count("</script>") == 4
    assert "default-src 'none'" in page
    assert "Chart.js v" in page
    assert "Permission is hereby granted" in page


def test_checking_a_path_changes_nothing(tmp_path):
    old = tmp_path / "old.html"
    old.write_text("earlier")
    check_report_path(old)
    check_report_path(tmp_path / "new.html")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "earlier")]

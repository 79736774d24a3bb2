from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest

from policies.context.inputs import Feature
from policies.context.learner import Learner
from policies.randomness import NumpyRng
from policies.registry import parse_policy
from simulator.amounts.money import Money
from simulator.context import robust
from simulator.context.simulate import lessons, probabilities
from simulator.evaluation.estimates import Estimator, Sums
from simulator.evaluation.log import spooled
from simulator.evaluation.report import assess
from simulator.evaluation.rows import Columns, Logged

SPLITS = np.vstack([np.full(3, 1 / 3), np.eye(3)])
# Each arm's rate in three equally common kinds of visitor.
FLIP = np.array([[0.6, 0.2, 0.3], [0.1, 0.5, 0.3], [0.7, 0.7, 0.9]])
FAVOURITE = np.eye(3)
PROBLEMS = {
    "even": (FLIP, np.full((3, 3), 1 / 3)),
    "by context": (FLIP, 0.1 + 0.7 * FAVOURITE),
    "by context, rare clicks": (FLIP / 50, 0.1 + 0.7 * FAVOURITE),
    "equal arms": (np.full((3, 3), 0.1), np.full((3, 3), 1 / 3)),
    "never in some contexts": (FLIP, (FAVOURITE + np.roll(FAVOURITE, 1, axis=1)) / 2),
    "auto": (FLIP, "auto"),
}


def logged(rates, logger, rng, rows, batch=100):
    """Each row's kind of visitor, arm, propensity and reward."""
    kind = rng.integers(3, size=rows)
    arm, propensity, reward = np.zeros(rows, dtype=int), np.zeros(rows), np.zeros(rows)
    features, learner = [Feature("number")], Learner()
    adaptive = isinstance(logger, str)
    policy = parse_policy(logger if adaptive else "random")
    for part in np.array_split(np.arange(rows), rows // batch if adaptive else 1):
        contexts = [kind[part].astype(float)]
        if adaptive:
            chances = probabilities(policy, learner.fit(features, 3), contexts)
        else:
            chances = logger[kind[part]]
        arm[part] = policy.draw_from(chances, NumpyRng(rng))
        propensity[part] = chances[np.arange(len(part)), arm[part]]
        reward[part] = rng.random(len(part)) < rates[kind[part], arm[part]]
        if adaptive:
            learner.learn(features, lessons(contexts, arm[part], reward[part], part[0]))
    return kind, arm, propensity, reward


@contextmanager
def as_log(columns):
    rows = (
        Logged(line, str(arm), propensity, reward, 0, None, False, False, {"context": {"kind": k}})
        for line, (k, arm, propensity, reward) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        )
    )
    with spooled("log", rows, Money("log"), Columns(), {}) as log:
        yield log


def estimates(rates, columns):
    """By estimator, pairs of an interval and the truth: the even split, each arm, and the best."""
    earned, guesses = [], robust.guesses
    with as_log(columns) as log:
        own = rates[:, [int(name) for name in log.arms]]

        def watched(*args):
            for rows, guess in guesses(*args):
                earned.extend((robust.best_arms(guess) * own[rows[0][0].astype(int)]).sum(axis=1))
                yield rows, guess

        with patch.object(robust, "guesses", watched):
            found = robust.doubly_robust(log, SPLITS)
        report = assess(log, {})
    truths, plain = SPLITS @ own.mean(axis=0), [report.even, *report.arms.values()]
    return {
        "DR": list(zip([each.dr for each in found], [*truths, np.mean(earned)], strict=True)),
        "IPS": list(zip([each.ips for each in plain], truths, strict=True)),
        "SNIPS": list(zip([each.snips for each in plain], truths, strict=True)),
    }


def coverage(rates, logger, runs, rows=2_000):
    """By estimator, the share of intervals that hold the truth, and their median width."""
    rng = np.random.default_rng(1)
    every = [estimates(rates, logged(rates, logger, rng, rows)) for _ in range(runs)]
    return {
        name: (
            np.mean([[e.low <= truth <= e.high for e, truth in run[name]] for run in every], 0),
            np.median([[e.high - e.low for e, _ in run[name]] for run in every], 0),
        )
        for name in every[0]
    }


@pytest.mark.parametrize("problem", [name for name in PROBLEMS if name != "auto"])
def test_intervals_cover_though_the_guess_is_wrong(problem):
    """The learner is too slow for so many logs. `coverage` measures them with it."""
    (rates, logger), rng, runs = PROBLEMS[problem], np.random.default_rng(2), 200
    wrong, covered = rates[::-1] * 0.7, np.zeros((3, 4))
    for _ in range(runs):
        kind, arm, propensity, reward = logged(rates, logger, rng, 1_000)
        scores, sums = robust.Scores(4), Sums(3)
        weights = SPLITS.T[arm] / propensity[:, None]
        scores.add(wrong[kind] @ SPLITS.T, weights, wrong[kind, arm][:, None], reward[:, None])
        sums.add(arm, propensity, reward)
        for place, shares in enumerate(SPLITS):
            plain = Estimator(sums, by_context=True).split(shares)
            found = (scores.estimate(place, 1).dr, plain.ips, plain.snips)
            covered[:, place] += [e.low <= shares @ rates.mean(axis=0) <= e.high for e in found]
    assert covered.min() / runs >= 0.95 - 3 * (0.95 * 0.05 / runs) ** 0.5


def test_it_is_right_and_steadier_than_ips_in_a_file_sorted_by_arm():
    columns = logged(*PROBLEMS["by context"], np.random.default_rng(3), 3_000)
    order = np.argsort(columns[1], kind="stable")
    found = estimates(FLIP, [column[order] for column in columns])
    for each, truth in found["DR"]:
        assert abs(each.value - truth) < 0.75 * (each.high - each.low) < 0.1
    assert found["DR"][-1][1] > FLIP.max(axis=1).mean() - 0.03
    for (dr, _), (ips, _) in zip(found["DR"], found["IPS"], strict=False):
        assert dr.high - dr.low < ips.high - ips.low


def test_no_row_is_judged_by_a_model_that_has_seen_it():
    kind, arm, _, reward = logged(*PROBLEMS["even"], np.random.default_rng(4), 200)
    marks = np.linspace(0.3, 0.4, 200)

    def guess_by_row():
        with as_log((kind, arm, marks, reward)) as log:
            return {
                mark: row.tolist()
                for (_, _, own, _), guess in robust.guesses(log, 3)
                for mark, row in zip(own, guess, strict=True)
            }

    before = guess_by_row()
    reward[7] = 1 - reward[7]
    after = guess_by_row()
    assert len(after) == 200
    assert before[marks[7]] == after[marks[7]]
    assert before != after

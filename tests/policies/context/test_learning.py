"""What the model comes to know, from features and lessons of every shape."""

from dataclasses import replace

import numpy as np
import pytest

from policies.context.inputs import Feature
from policies.context.layout import MAX_COLUMNS, arrange
from policies.context.rules import RULES
from policies.context.sample import Sample
from policies.context.table import starts, tabulate
from tests.policies.context.streams import (
    CATEGORY,
    NUMBER,
    clicks,
    flipped,
    lessons,
    means,
    taught,
    texts,
)

SIDES = flipped([False, True])


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def assert_sound(learner, features, contexts, level=0.0):
    model = learner.fit(features, 3, level)
    for prediction in model.predict(contexts), model.overall():
        assert np.isfinite([prediction.score, prediction.variance]).all()
        assert (prediction.doubt > 0).all()
        for rule in RULES.values():
            shares = rule(prediction, np.ones(prediction.score.shape, dtype=bool))
            assert (shares >= 0).all()
            np.testing.assert_allclose(shares.sum(axis=1), 1.0)
    assert np.isfinite(model.importance(np.ones(3, dtype=bool))).all()


NUMBERS = {
    "the whole range": lambda rank: (2 * rank - 1) * 1.7e308,
    "tiny": lambda rank: rank * 1e-300,
    "timestamps": lambda rank: 1.7e12 + rank * 1e3,
    "heavy tail": lambda rank: (1 - rank) ** -8.0,
    "one outlier": lambda rank: np.where(rank == rank.max(), 1e300, rank),
    "mostly 0": lambda rank: np.where(rank > 0.85, rank * 500, 0.0),
    "missing": lambda rank: np.where(rank > 0.5, np.nan, 3.0),
}


@pytest.mark.parametrize("shape", NUMBERS)
def test_a_number_needs_no_scaling(generator, shape):
    rank = generator.random(2000)
    values, side = NUMBERS[shape](rank), rank > (0.85 if shape == "mostly 0" else 0.5)
    learner = taught([NUMBER], clicks(generator, [values], flipped(side)))
    assert np.mean(means(learner, [NUMBER], [values]).argmax(axis=1) == side) > 0.92
    assert_sound(learner, [NUMBER], [np.array([-1.7e308, 0.0, 5e-324, 1.7e308, np.nan])])


def test_a_vector_needs_no_scaling(generator):
    features, normal = [Feature("vector", 4)], generator.normal(size=(2000, 4))
    side, vectors = normal[:, 0] > normal[:, 1], normal * [1e-6, 1e6, 0, 1] + [1, 0, 7, 0]
    vectors[5], vectors[6] = 3e38, np.nan
    learner = taught(features, clicks(generator, [vectors], flipped(side)))
    assert np.mean(means(learner, features, [vectors]).argmax(axis=1) == side) > 0.92


@pytest.mark.parametrize(
    ("feature", "start", "width"),
    [
        (NUMBER, np.nan, 0),
        (NUMBER, 5000, 0),
        (NUMBER, 0, 1),
        (Feature("vector", 1), np.nan, 0),
        (Feature("vector", 1), 1400, 1e-3),
    ],
)
def test_values_unlike_the_first_are_learned(generator, feature, start, width):
    shape = (-1, 1) if feature.type == "vector" else (-1,)
    early = start + width * generator.random(6000)
    late = 1000 + 1000 * generator.random(6000)
    learner = taught(
        [feature],
        clicks(generator, [early.reshape(shape)], np.full((6000, 2), 0.4)),
        clicks(generator, [late.reshape(shape)], flipped(late > 1500)),
    )
    found = means(learner, [feature], [np.reshape([1200.0, 1900.0], shape)])
    assert found.argmax(axis=1).tolist() == [0, 1]


def test_a_feature_that_is_seldom_present_is_learned(generator):
    side, present = generator.integers(2, size=30_000), generator.random(30_000) < 0.005
    rates = np.where(present[:, None], flipped(side, 0.1, 0.9), 0.5)
    learner = taught([NUMBER], clicks(generator, [np.where(present, side, np.nan)], rates))
    found = means(learner, [NUMBER], [np.array([0.0, 1.0])])
    np.testing.assert_allclose(found, flipped([0, 1], 0.1, 0.9), atol=0.2)


def test_a_number_that_stands_still_for_long_is_not_forgotten(generator):
    hours = np.repeat([0.0, 1.0, 2.0], 5000)
    learner = taught([NUMBER], clicks(generator, [hours], flipped(hours == 1)))
    found = means(learner, [NUMBER], [np.arange(3.0)])
    np.testing.assert_allclose(found, flipped([0, 1, 0]), atol=0.04)


def test_two_categories_that_matter_only_together_are_learned(generator):
    first, second = generator.integers(2, size=(2, 2000))
    batch = clicks(generator, [texts(first), texts(second)], flipped(first != second))
    found = means(taught([CATEGORY] * 2, batch), [CATEGORY] * 2, [list("0011"), list("0101")])
    np.testing.assert_allclose(found, flipped([0, 1, 1, 0]), atol=0.08)


def test_user_ids_take_no_room_and_a_late_value_gets_some(generator):
    features, count = [CATEGORY, CATEGORY], 10_000
    countries = generator.integers(30, size=count)
    batch = clicks(generator, [texts(range(count)), texts(countries)], flipped(countries % 2))
    learner = taught(features, batch)
    size = learner.nbytes
    regular = generator.random(count) < 0.1
    users = texts(np.where(regular, -1, count + np.arange(count)))
    rates = np.where(regular[:, None], 0.95, flipped(countries % 2))
    learner.learn(features, clicks(generator, [users, texts(countries)], rates))
    assert learner.crowded == (0,)
    assert learner.nbytes < 1.05 * size
    found = means(learner, features, [["new"] * 30, texts(range(30))])
    assert found.argmax(axis=1).tolist() == [0, 1] * 15
    assert means(learner, features, [["-1"], [None]]).min() > 0.8


def test_the_columns_are_bounded(generator):
    features = [CATEGORY] * 20 + [NUMBER] * 43 + [Feature("vector", 193)]
    contexts = [texts(np.arange(24) % 8) for _ in range(20)]
    contexts += [*generator.random((43, 24)), generator.random((24, 193))]

    table = tabulate(features, contexts)
    samples = [
        Sample(*np.zeros((2, 24)), part) for part in np.split(table, starts(features)[1:-1], 1)
    ]
    blocks, crowded = arrange([], features, samples, table, [True] * 64)
    assert 1 + sum(1 + len(block.marks) for block in blocks) == MAX_COLUMNS
    assert crowded
    assert all(len(block.marks) for block in blocks[20:])


@pytest.mark.parametrize("scale", [1.0, 1e-4])
def test_scores_that_are_never_0_are_learned_from_few_lessons(generator, scale):
    side, arms = generator.integers(2, size=(2, 300))
    scores = scale * (0.7 + 0.05 * (side == arms) + generator.normal(0, 0.03, 300))
    learner = taught([CATEGORY], lessons([texts(side)], arms, scores))
    found = means(learner, [CATEGORY], [["0", "1"]]) / scale
    np.testing.assert_allclose(found, flipped([0, 1], 0.7, 0.75), atol=0.015)


@pytest.mark.parametrize("order", [1, -1])
def test_successes_may_come_apart_from_their_trials(generator, order):
    side = generator.integers(2, size=2000)
    whole = clicks(generator, [texts(side)], flipped(side))
    apart = [replace(whole, trials=0 * whole.trials), lessons(whole.contexts, whole.arms, 0.0)]
    first, second = apart[::order]
    learner = taught([CATEGORY], first)
    assert_sound(learner, [CATEGORY], [["0", "1"]])
    learner.learn([CATEGORY], second)
    np.testing.assert_allclose(means(learner, [CATEGORY], [["0", "1"]]), SIDES, atol=0.05)


def test_a_crawler_that_is_cancelled_is_forgotten(generator):
    features, side = [CATEGORY, NUMBER], generator.integers(2, size=4000)
    people = clicks(generator, [texts(side), generator.random(4000)], flipped(side))
    crawl = [["1"] * 5000, 3 + generator.random(5000)], generator.integers(2, size=5000), 0.0
    learner = taught(features, people, lessons(*crawl), lessons(*crawl, trials=-1.0))
    found = means(learner, features, [["0", "1"], np.full(2, 0.5)])
    np.testing.assert_allclose(found, SIDES, atol=0.07)


@pytest.mark.parametrize("seed", range(4))
def test_no_lessons_make_it_unsound(seed):
    generator = np.random.default_rng(seed)
    features, learner, level = [CATEGORY, NUMBER, Feature("vector", 2)], taught([]), 0.0
    extremes = [np.nan, 0.0, 5e-324, -1.7e308, 1.7e308, 1.0]
    for count in 1, 1, 5, 40, 200, 200:
        contexts = [
            generator.choice([None, "", "\ud800", "a"], count).tolist(),
            generator.choice(extremes, count),
            generator.choice([0.0, 1e-45, 3e38, -3e38], (count, 2)),
        ]
        trials, rewards = generator.choice([-1.0, 0.0, 1e-12, 1.0], 2)
        level += generator.choice([0.0, 0.0, 3000.0])
        arms = generator.integers(2, size=count)
        learner.learn(features, lessons(contexts, arms, rewards, trials, level))
        assert_sound(learner, features, contexts, level)


def test_it_follows_a_change_under_a_half_life(generator):
    side = generator.integers(2, size=6000)
    levels, rates = 5000 + np.arange(6000) / 400, flipped(side ^ (np.arange(6000) < 4000))
    learner = taught([CATEGORY], clicks(generator, [texts(side)], rates, levels=levels))
    now, later = (learner.fit([CATEGORY], 2, at).predict([["0", "1"]]) for at in (5015, 9000))
    np.testing.assert_allclose(now.mean, SIDES, atol=0.1)
    np.testing.assert_allclose(RULES["auto"](later, np.ones((2, 2), dtype=bool)), 0.5)


@pytest.mark.parametrize("rule", ["auto", "thompson"])
def test_no_evidence_is_uniform_and_a_new_arm_is_tried(generator, rule):
    side, servable = generator.integers(2, size=3000), np.ones((2, 3), dtype=bool)
    fresh = taught([]).fit([CATEGORY], 3).predict([["0", None]])
    np.testing.assert_allclose(RULES[rule](fresh, servable), 1 / 3)
    learner = taught([CATEGORY], clicks(generator, [texts(side)], flipped(side, 0.04, 0.08)))
    assert RULES[rule](learner.fit([CATEGORY], 3).predict([["0", "1"]]), servable)[:, 2].min() > 0.1


@pytest.mark.parametrize("tied", [False, True])
def test_importance_goes_only_to_what_changes_the_best_arm(generator, tied):
    features, (side, level) = [CATEGORY, CATEGORY, NUMBER], generator.integers(2, size=(2, 4000))
    rates = (np.full((4000, 2), 0.4) if tied else flipped(side)) + 0.3 * level[:, None]
    batch = clicks(generator, [texts(side), texts(level), generator.random(4000)], rates)
    model = taught(features, batch).fit([*features, NUMBER], 2)
    changed, gain = model.importance(np.ones(2, dtype=bool))
    np.testing.assert_allclose(changed, [0.0 if tied else 0.5, 0, 0, 0], atol=0.07)
    suits = batch.arms == side
    gap = batch.rewards[suits].mean() - batch.rewards[~suits].mean()  # 0.4, but for chance
    np.testing.assert_allclose(gain, [0.0 if tied else changed[0] * gap, 0, 0, 0], atol=0.01)
    assert not np.any(model.importance(np.array([True, False])))


def test_features_that_say_the_same_share_the_gain(generator):
    side = generator.integers(2, size=4000)
    batch = clicks(generator, [texts(side), texts(1 - side)], flipped(side))
    model = taught([CATEGORY] * 2, batch).fit([CATEGORY] * 2, 2)
    changed, gain = model.importance(np.ones(2, dtype=bool))
    np.testing.assert_allclose(changed, 0.25, atol=0.05)
    np.testing.assert_allclose(gain, 0.1, atol=0.03)


def test_intervals_are_wider_where_rewards_are_noisier(generator):
    member = generator.random(20_000) < 0.05
    rates = np.tile(np.where(member, 0.4, 0.01)[:, None], 2)
    batch = clicks(generator, [texts(member)], rates)
    model = taught([CATEGORY], batch).fit([CATEGORY], 2)
    errors = np.sqrt(model.predict([["True"]]).variance[0])
    # At least that of the two arms' members pooled, and about no more than that of one arm's.
    pooled = np.sqrt(0.4 * 0.6 / member.sum())
    assert (0.9 * pooled < errors).all()
    assert (errors < 1.7 * pooled).all()
    members, others = model.predict([["True", "False"]]).doubt
    assert (members > 5 * others).all()


@pytest.mark.parametrize("late", ["value", "feature"])
def test_an_arm_that_lost_early_is_tried_on_newcomers(generator, late):
    features, count = [CATEGORY, CATEGORY], 20_000
    arms = (generator.random(count) < 0.03).astype(int)
    countries = texts(generator.integers(3, size=count))
    won = generator.random(count) < np.where(arms, 0.03, 0.3)
    learner = taught(features, lessons([countries, [None] * count], arms, won))
    newcomer = [["new"], [None]] if late == "value" else [["0"], ["new"]]
    comers, arms = [each * 3000 for each in newcomer], np.zeros(3000, dtype=int)
    learner.learn(features, lessons(comers, arms, generator.random(3000) < 0.3))
    model, servable = learner.fit(features, 2), np.ones((1, 2), dtype=bool)
    share = RULES["thompson"](model.predict(newcomer), servable)[0, 1]
    assert share > 0.005 > 10 * RULES["thompson"](model.predict([["0"], [None]]), servable)[0, 1]


def test_overall_is_what_an_arm_would_earn_from_everyone(generator):
    side = generator.integers(2, size=4000)
    arms = np.where(generator.random(4000) < 0.9, side, 1 - side)
    won = generator.random(4000) < flipped(side)[np.arange(4000), arms]
    model = taught([CATEGORY], lessons([texts(side)], arms, won)).fit([CATEGORY], 2)
    np.testing.assert_allclose(model.overall().mean, [[0.4, 0.4]], atol=0.05)


def test_successes_that_come_before_their_trials_do_not_pass_for_effects(generator):
    """As when a batch is answered at once, and its silence comes to count only afterwards."""
    features, covered = [CATEGORY, NUMBER, Feature("vector", 2)], []
    for _ in range(5):
        side, batches = generator.random(240) < 0.5, []
        contexts = [texts(side), generator.normal(size=240), generator.normal(size=(240, 2))]
        rates = flipped(side, 0.1, 0.8)
        shown = np.where(np.arange(240) < 120, generator.integers(2, size=240), side)
        won = generator.random(240) < rates[np.arange(240), shown]
        for batch in np.split(np.arange(240), 2):
            for rows, reward in (batch[won[batch]], 1.0), (batch, 0.0):
                theirs = [texts(side[rows]), contexts[1][rows], contexts[2][rows]]
                apart = lessons(theirs, shown[rows], reward, trials=1.0 - reward)
                batches.append(replace(apart, positions=rows))
        model = taught(features, *batches).fit(features, 2)
        low, high = model.predict(contexts).interval()
        covered.append(((low <= rates) & (rates <= high)).mean())
        bare = model.predict([texts([False, True]), np.full(2, np.nan), np.full((2, 2), np.nan)])
        assert (RULES["auto"](bare, np.ones((2, 2), dtype=bool)).diagonal() > 0.99).all()
    assert np.mean(covered) > 0.9

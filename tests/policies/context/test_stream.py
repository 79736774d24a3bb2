"""Workers that fold the same lessons hold the same model, however they came to them."""

import io
from itertools import pairwise

import numpy as np
import pytest

from policies.context.inputs import Feature
from policies.context.learner import Learner
from tests.policies.context.streams import CATEGORY, NUMBER, clicks, flipped, part, taught, texts

FEATURES = [CATEGORY, CATEGORY, NUMBER, Feature("vector", 2), CATEGORY, NUMBER, NUMBER]
COUNT, LATE, EARLY = 9000, 5000, 5  # the last two features have no value before LATE


def stream(half_lives):
    generator = np.random.default_rng(0)
    time, side = np.arange(COUNT), generator.integers(2, size=COUNT)
    vectors = generator.normal(size=(COUNT, 2)) + (time[:, None] > 6000) * 9.0
    vectors[generator.random(COUNT) < 0.1] = np.nan
    contexts = [
        texts(side),
        texts(side),  # a twin, which tuning could treat differently by rounding alone
        time + generator.normal(size=COUNT),
        vectors,
        texts(generator.zipf(1.3, COUNT) + time // 3000 * 5),
        np.full(COUNT, np.nan),
        np.where((time >= LATE) & (generator.random(COUNT) < 0.02), time % 7, np.nan),
    ]
    trials = generator.choice([1.0, 0.0, -1.0], COUNT, p=[0.9, 0.07, 0.03])
    levels = np.maximum(time - generator.integers(200, size=COUNT), 0) / COUNT * half_lives
    levels += (time > 7000) * 100 * half_lives
    return clicks(generator, contexts, flipped(side), trials=trials, levels=levels)


def reloaded(learner):
    file = io.BytesIO()
    np.savez(file, **learner.dump())
    file.seek(0)
    with np.load(file) as arrays:
        return Learner.load(arrays)


@pytest.mark.parametrize("half_lives", [0.0, 5.0])
def test_batches_fits_dumps_and_declarations_leave_no_trace(half_lives):
    whole, generator = stream(half_lives), np.random.default_rng(1)
    cuts = {0, 1, 2, 3, 20, 4096, LATE, COUNT, *generator.integers(COUNT, size=30).tolist()}
    once, piecemeal = taught(FEATURES, whole), reloaded(Learner())
    for start, end in pairwise(sorted(cuts)):
        declared = EARLY if end <= LATE else len(FEATURES)
        piecemeal.learn(FEATURES[:declared], part(whole, start, end, declared))
        if generator.random() < 0.4:
            piecemeal = reloaded(piecemeal)
        piecemeal.fit(FEATURES, int(generator.integers(2, 5)), whole.levels[:end].max())

    probes, level = part(whole, 0, COUNT).contexts, whole.levels.max()
    first, second = (each.fit(FEATURES, 3, level).predict(probes) for each in (once, piecemeal))
    for name in "score", "variance", "doubt":
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), rtol=0, atol=1e-9)
    assert once.dump().keys() == piecemeal.dump().keys()
    for name, array in once.dump().items():
        np.testing.assert_allclose(array, piecemeal.dump()[name], 1e-7, 1e-7, err_msg=name)


def test_a_model_and_a_dump_stay_as_they_were_while_learning_goes_on():
    whole = stream(0.0)
    learner = taught(FEATURES, part(whole, 0, 100))
    model, dump = learner.fit(FEATURES, 2), learner.dump()
    before, copies = model.predict(model.recent), {name: each.copy() for name, each in dump.items()}
    learner.learn(FEATURES, part(whole, 100, 105))
    assert not np.array_equal(learner.fit(FEATURES, 2).predict(model.recent).score, before.score)
    assert np.array_equal(model.predict(model.recent).variance, before.variance)
    np.testing.assert_equal(dump, copies)


def test_an_unsound_dump_is_refused():
    dump = taught(FEATURES, part(stream(0.0), 0, 40)).dump()
    for name, array in dump.items():
        without = {key: value for key, value in dump.items() if key != name}
        spoiled = [without, {**dump, name: array[None, None]}, {**dump, name: np.array(["text"])}]
        if array.size and name != "table":
            spoiled.append({**dump, name: np.full(array.shape, np.nan)})
        for arrays in spoiled:
            with pytest.raises(ValueError, match="not a sound dump"):
                Learner.load(arrays)
    with pytest.raises(ValueError, match="format is 2"):
        Learner.load({**dump, "counts": dump["counts"] + 1})

"""Lessons for the tests, and what a learner makes of them."""

from dataclasses import fields, replace

import numpy as np

from policies.context.inputs import Feature, Lessons
from policies.context.learner import Learner

CATEGORY, NUMBER = Feature("category"), Feature("number")


def lessons(contexts, arms, rewards, trials=1.0, levels=0.0):
    ones = np.ones(len(arms))
    rewards = rewards * ones
    positions, successes = np.arange(len(arms)), np.sign(rewards)
    squares = rewards * np.abs(rewards)
    return Lessons(
        contexts, arms, positions, levels * ones, trials * ones, successes, rewards, squares
    )


def clicks(generator, contexts, rates, **more):
    """Each context gets an arm at random, which is clicked at its rate there."""
    count, arms = rates.shape
    shown = generator.integers(arms, size=count)
    won = generator.random(count) < rates[np.arange(count), shown]
    return lessons(contexts, shown, won, **more)


def flipped(side, low=0.2, high=0.6):
    """The rates of two arms, of which the second is the better where `side` holds."""
    return np.where(np.asarray(side)[:, None], [low, high], [high, low])


def texts(values):
    return [str(value) for value in values]


def part(whole, start, end, features=None):
    arrays = {each.name: getattr(whole, each.name)[start:end] for each in fields(whole)[1:]}
    contexts = [values[start:end] for values in whole.contexts[:features]]
    return replace(whole, contexts=contexts, **arrays)


def taught(features, *batches):
    learner = Learner()
    for batch in batches:
        learner.learn(features, batch)
    return learner


def means(learner, features, contexts, arms=2, level=0.0):
    return learner.fit(features, arms, level).predict(contexts).mean

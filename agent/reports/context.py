"""Why an experiment with context chooses as it does: its features, one visitor, and segments."""

from typing import NamedTuple

import numpy as np

from agent.learning.follower import Follower
from agent.learning.followers import Followers
from agent.model.context.features import refuse_any
from agent.model.context.fit import propensities, shape_of
from agent.model.context.segments import Segment
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.view import View
from agent.reports.background import in_background
from agent.reports.beliefs import beliefs, shares
from agent.schemas import explanations as answers
from agent.schemas.state import Belief, FeatureState
from agent.store.experiment import ExperimentStore
from policies.arrays import Bools, Floats
from policies.context.model import Model
from policies.context.prediction import Prediction


class Overall(NamedTuple):
    """Over the visitors of late."""

    beliefs: list[Belief]  # in each arm, if it were shown to them all
    shares: Floats
    features: list[FeatureState]


async def model_for(follower: Follower, experiment: Experiment) -> Model | None:
    """With every reward so far. None if the arms or the features have changed meanwhile."""
    fit = await follower.caught_up()
    return fit.model if fit.shape == shape_of(experiment) else None


def overall(experiment: Experiment, model: Model) -> Overall:
    features = experiment.features
    assert features
    everyone, share = model.overall(), np.zeros(len(experiment.arms))
    if experiment.served:
        recent = model.predict(model.recent) if len(model.recent) and len(model.recent[0]) else None
        each = recent or everyone
        servable = _among(experiment, experiment.served, len(each.mean))
        share = propensities(experiment, each, servable).mean(axis=0)
    importance, gain = np.zeros((2, len(features.names)))
    if len(experiment.active) > 1:
        importance, gain = model.importance(_among(experiment, experiment.active)[0])
    states = [
        FeatureState(name=name, type=kind.type, importance=changed, gain=worth)
        for name, kind, changed, worth in zip(
            features.names, features.kinds, importance, experiment.rewards.scale * gain, strict=True
        )
    ]
    return Overall(_beliefs(experiment, everyone, experiment.active), share, states)


async def explain(
    stored: ExperimentStore, followers: Followers, request: answers.Explain
) -> answers.Explanation:
    model = None
    while model is None:
        view = await _read(stored)
        experiment, features = view.experiment, view.experiment.features
        arms = experiment.servable(request.eligible)
        if isinstance(arms, ApiError):
            if arms.code != "no_eligible_arm":
                raise arms
            arms = ()
        if not experiment.arms:
            return answers.Explanation(arms=[])
        if features is None:
            if request.context:
                raise refuse_any(request.context)
            return await in_background(_explain_plainly, view, arms)
        if isinstance(row := features.row(request.context), ApiError):
            raise row
        model = await model_for(followers.of(stored.name), experiment)

    def work(model: Model) -> answers.Explanation:
        assert features
        assert isinstance(row, list)
        assert isinstance(arms, tuple)
        prediction, share = model.predict(features.contexts([row])), shares(view, ())
        if arms and experiment.steering.warm_start and view.propensities(arms).warming:
            share = shares(view, arms)
        elif arms:
            share = propensities(experiment, prediction, _among(experiment, arms))[0]
        return _explanation(experiment, share, _beliefs(experiment, prediction, experiment.active))

    return await in_background(work, model)


async def segments(stored: ExperimentStore, followers: Followers, by: str) -> answers.Segments:
    while True:
        experiment = (await _read(stored)).experiment
        features = experiment.features
        if features is None or by not in features.names:
            raise ApiError("invalid_request", f"by: this experiment has no feature '{by}'")
        index, follower = features.names.index(by), followers.of(stored.name)
        if features.kinds[index].type == "vector":
            message = f"by: '{by}' is a vector, which has no segments; use explain"
            raise ApiError("invalid_request", message)
        if await model_for(follower, experiment) is None:
            continue
        if (found := await follower.segments(experiment, index)) is not None:
            return await in_background(_segments, experiment, found)


async def _read(stored: ExperimentStore) -> View:
    async with stored.link.in_time():
        return await stored.read()


def _explain_plainly(view: View, arms: tuple[int, ...]) -> answers.Explanation:
    return _explanation(view.experiment, shares(view, arms), beliefs(view))


def _explanation(
    experiment: Experiment, share: Floats, believed: list[Belief]
) -> answers.Explanation:
    return answers.Explanation(
        arms=[
            answers.ExplainedArm(name=arm.name, share=share[k], belief=believed[k])
            for k, arm in enumerate(experiment.arms)
        ]
    )


def _among(experiment: Experiment, arms: tuple[int, ...], rows: int = 1) -> Bools:
    return np.tile(np.isin(np.arange(len(experiment.arms)), arms), (rows, 1))


def _beliefs(
    experiment: Experiment, prediction: Prediction, active: tuple[int, ...]
) -> list[Belief]:
    """For one context. As without one, only the active arms are compared."""
    mean, (low, high) = np.clip(prediction.mean, 0, 1)[0], prediction.interval()
    best, loss = np.zeros((2, len(mean)))
    if active:
        among = _among(experiment, active)
        best, losses = (each[0] for each in prediction.comparison(among))
        highest = mean[active[0]] + losses[active[0]]
        loss = np.where(among[0], losses, np.maximum(highest - mean, 0))
    rewards = experiment.rewards.scale * np.stack([mean, low[0], high[0], loss], axis=1)
    return [
        Belief(mean=m, low=lo, high=hi, probability_best=p, expected_loss=e)
        for (m, lo, hi, e), p in zip(rewards.tolist(), best.tolist(), strict=True)
    ]


def _segments(experiment: Experiment, found: list[Segment]) -> answers.Segments:
    rewards, has_amounts = experiment.rewards, experiment.settings.reward_type == "amount"

    def arm(name: str, tallies: list[float]) -> answers.SegmentArm:
        decisions, successes, failures, trials, counted = map(round, tallies)
        return answers.SegmentArm(
            name=name,
            decisions=decisions,
            successes=successes,
            failures=max(failures, trials - successes),
            counted=counted / round(rewards.cap_in_steps / rewards.scale) if has_amounts else None,
        )

    names = [each.name for each in experiment.arms]
    return answers.Segments(
        segments=[
            answers.Segment(
                **about,
                decisions=round(tallies[:, 0].sum()),
                arms=list(map(arm, names, tallies.tolist())),
            )
            for about, tallies in found
        ]
    )

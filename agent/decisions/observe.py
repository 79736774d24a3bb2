"""Observe: find each request's decision, and let the store count it at most once."""

from collections.abc import Mapping, Sequence

from agent.decisions.matching import needs_key, no_such_decision
from agent.decisions.rewards import MATCHERS
from agent.decisions.units import Holding, recall
from agent.learning.followers import Followers
from agent.model.errors import ApiError
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore


async def observe(
    stored: ExperimentStore, followers: Followers, requests: list[Observe], _seconds: float
) -> Sequence[Observation | ApiError]:
    try:
        return await _settle(stored, followers, requests)
    except ApiError as error:
        if error.code != "unknown_experiment":
            raise
        return [error if each.unit and not each.keyless else unknown(each) for each in requests]


async def _settle(
    stored: ExperimentStore, followers: Followers, requests: list[Observe]
) -> list[Observation | ApiError]:
    units = [request.unit for request in requests if request.unit is not None]
    holdings: Mapping[str, Holding] = {}
    view = stored.view or await stored.read()
    while True:
        if units:
            view, holdings = await recall(stored, view, units, choosing=False)
        experiment = view.experiment
        matcher = MATCHERS[experiment.settings.reward_type](experiment, holdings, stored.now())
        matches = list(map(matcher.match, requests))
        claims = b"".join([holding.claim() for holding in holdings.values()])
        # Even with nothing to settle: only the store knows if the refusals used old settings.
        status, result, view = await matcher.commit(stored, view, claims)
        if status == b"ok":
            if experiment.features:
                followers.of(stored.name).nudge()
            return matcher.answers(requests, matches, result)


def unknown(request: Observe) -> ApiError:
    """The answer when an id leads nowhere. Without a key, it gives nothing away."""
    return needs_key() if request.keyless else no_such_decision()

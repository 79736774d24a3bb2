"""Observe: find each request's decision, and let the store count it at most once."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from agent.decisions.finished import ignoring
from agent.decisions.harms import HarmMatcher, no_such_guardrail
from agent.decisions.matching import needs_key, no_such_decision
from agent.decisions.rewards import MATCHERS
from agent.decisions.units import Holding, recall
from agent.decisions.weighing import Weigher
from agent.experiments import lifecycle
from agent.learning.followers import Followers
from agent.model.errors import ApiError
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore

_GUARDRAIL_OF = attrgetter("guardrail")


async def observe(
    stored: ExperimentStore,
    followers: Followers,
    weigher: Weigher,
    requests: list[Observe],
    _seconds: float,
) -> Sequence[Observation | ApiError]:
    try:
        if any(map(_GUARDRAIL_OF, requests)):
            return await _with_harms(stored, followers, requests)
        answers = await _settle(stored, followers, requests)
        if stored.view:
            weigher.expect(stored.view)
        return answers
    except ApiError as error:
        if error.code != "unknown_experiment":
            raise
        return [error if each.unit and not each.keyless else unknown(each) for each in requests]


async def _with_harms(
    stored: ExperimentStore, followers: Followers, requests: list[Observe]
) -> list[Observation | ApiError]:
    """The decisions' own outcomes go first, and then each guardrail's harms."""
    view, names = stored.view, {each.guardrail for each in requests if each.guardrail}
    if view is None or not names <= view.experiment.guardrails.keys():
        view = await stored.read()
    answers = {}
    for name in (None, *view.experiment.guardrails):
        if part := [each for each in requests if each.guardrail == name]:
            answers[name] = iter(await _settle(stored, followers, part, name))
    return [
        next(answers[each.guardrail])
        if each.guardrail in answers
        else no_such_guardrail(view.experiment, each)
        for each in requests
    ]


async def _settle(
    stored: ExperimentStore,
    followers: Followers,
    requests: list[Observe],
    guardrail: str | None = None,
) -> list[Observation | ApiError]:
    units = [request.unit for request in requests if request.unit is not None]
    holdings: Mapping[str, Holding] = {}
    view = stored.view or await stored.read()
    while True:
        if units:
            view, holdings = await recall(stored, view, units, choosing=False)
        experiment = view.experiment
        if experiment.next_expiry and experiment.is_overdue(stored.now()):
            view, _ = await lifecycle.inspect(stored)
            continue
        if guardrail is None:
            matcher = MATCHERS[experiment.settings.reward_model](experiment, holdings, stored.now())
        elif measure := experiment.guardrails.get(guardrail):
            matcher = HarmMatcher(experiment, holdings, stored.now(), measure)
        else:
            return [no_such_guardrail(experiment, each) for each in requests]
        matches = matcher.match_all(requests)
        claims = b"".join(map(Holding.claim, holdings.values()))
        # Even with nothing to settle: only the store knows if the refusals used old settings.
        status, result, view = await matcher.commit(stored, view, claims)
        if status == b"ok":
            if experiment.features:
                followers.of(stored.name).nudge()
            answers = matcher.answers(requests, matches, result)
            return ignoring(experiment, requests, answers) if matcher.has_ignored else answers


def unknown(request: Observe) -> ApiError:
    """The answer when an id leads nowhere. Without a key, it gives nothing away."""
    return needs_key() if request.keyless else no_such_decision()

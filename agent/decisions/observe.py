"""Observe: find each request's decision, and let the store settle it at most once."""

import struct
from collections.abc import Mapping, Sequence

from agent.decisions.matching import Matcher, needs_key, no_such_decision
from agent.decisions.units import Holding, recall
from agent.model.errors import ApiError
from agent.model.experiment import Experiment
from agent.model.ticket import Outcome, arm_of
from agent.schemas.decisions import Observation, Observe
from agent.store.experiment import ExperimentStore, Settlement

OPEN = int(Outcome.OPEN)  # an enum's member is slow to look up
SEEN_EVENT = 16  # which lib/events.lua adds to the first outcome of an event that is sent again


async def observe(
    stored: ExperimentStore, requests: list[Observe], _seconds: float
) -> Sequence[Observation | ApiError]:
    try:
        return await _settle(stored, requests)
    except ApiError as error:
        if error.code != "unknown_experiment":
            raise
        return [error if each.unit and not each.keyless else unknown(each) for each in requests]


async def _settle(stored: ExperimentStore, requests: list[Observe]) -> list[Observation | ApiError]:
    units = [request.unit for request in requests if request.unit is not None]
    holdings: Mapping[str, Holding] = {}
    view = stored.view or await stored.read()
    while True:
        if units:
            view, holdings = await recall(stored, view, units, choosing=False)
        experiment = view.experiment
        matcher = Matcher(experiment, holdings, stored.now())
        matches = list(map(matcher.match, requests))
        # Even with nothing to settle: only the store knows if the refusals used old settings.
        settlement = Settlement(
            b"".join(matcher.reports),
            b"".join([holding.claim() for holding in holdings.values()]),
            b"".join(matcher.details),
            int(view.reading.by_failures),
            matcher.unmatched,
            matcher.ambiguous,
        )
        status, result, view = await stored.observe(view, settlement)
        if status == b"ok":
            return _answers(experiment, requests, matches, result, len(matcher.reports))


def unknown(request: Observe) -> ApiError:
    """The answer when an id leads nowhere. Without a key, it gives nothing away."""
    return needs_key() if request.keyless else no_such_decision()


def _answers(
    experiment: Experiment,
    requests: list[Observe],
    matches: list[tuple[bytes | None, ApiError | None]],
    result: bytes,
    reports: int,
) -> list[Observation | ApiError]:
    outcomes, event_arms = iter(result), struct.iter_unpack(">H", result[reports:])
    answers: list[Observation | ApiError] = []
    for request, (report, refusal) in zip(requests, matches, strict=True):
        found = next(outcomes) if report else 0
        if report and found == OPEN:
            arm_name = experiment.arms[arm_of(report)].name
            answers.append({"experiment": experiment.name, "arm": arm_name, "status": "recorded"})
        elif report and found >= SEEN_EVENT:
            wanted = experiment.rewards.report(report[:-1], request.reward)[-1]
            arm, found = next(event_arms)[0], found - SEEN_EVENT
            answers.append(_unchanged(experiment, arm, wanted, found, "event_id: this event"))
        elif report and not refusal:
            answers.append(_unchanged(experiment, arm_of(report), report[-1], found))
        else:
            answers.append(refusal or no_such_decision())
    return answers


def _unchanged(
    experiment: Experiment, arm: int, wanted: int, found: int, what: str = "reward: this decision"
) -> Observation | ApiError:
    """For an observe that changed nothing."""
    if found == wanted:
        name = experiment.arms[arm].name
        return {"experiment": experiment.name, "arm": name, "status": "duplicate"}
    if (first := experiment.rewards.reward(found)) is not None or found == Outcome.CANCELLED:
        outcome = "was cancelled" if first is None else f"already has the reward {first}"
        return ApiError("conflicting_reward", f"{what} {outcome}, and the first is final")
    if found == Outcome.CLOSED:
        return ApiError(
            "decision_expired",
            f"the decision's window of {experiment.settings.window_seconds} s has closed; "
            "report sooner, or use a longer window_seconds",
        )
    return no_such_decision()

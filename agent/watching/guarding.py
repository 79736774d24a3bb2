"""Pausing the arms that breach a guardrail."""

from dataclasses import replace

from agent.experiments.revising import with_arms
from agent.model.events import Event
from agent.reports.guardrails import breaches
from agent.watching.look import Look


def guard(look: Look) -> None:
    for arm, guardrail in breaches(look.experiment, look.statistics):
        if not look.settings.arms[arm].active:  # for another guardrail, just now
            continue
        if reason := _why_it_stays(look, arm):
            if look.is_news("breach", look.name(arm), guardrail):
                look.events.append(_event(look, arm, guardrail, f"It is not paused: {reason}."))
            continue
        look.settings = with_arms(look.settings, [arm], active=False)
        look.course = replace(look.course, breached={**look.course.breached, arm: guardrail})
        look.events.append(_event(look, arm, guardrail, "It is paused."))


def _why_it_stays(look: Look, arm: int) -> str | None:
    settings = look.settings
    if settings.finished:
        return "the experiment is finished"
    if settings.pinned == look.name(arm):
        return "it is pinned"
    return "no other arm is active" if sum(each.active for each in settings.arms) == 1 else None


def _event(look: Look, arm: int, guardrail: str, outcome: str) -> Event:
    harms, control = look.statistics.harms[guardrail], look.experiment.control
    means = (harms.counted / harms.trials.clip(1)).tolist()
    mean, theirs = means[arm], means[control]
    text = (
        f"'{look.name(arm)}' has breached the guardrail '{guardrail}', with {_worded(mean)} a "
        f"decision against {_worded(theirs)} for the control, '{look.settings.control}'. {outcome}"
    )
    detail = {"arm": look.name(arm), "guardrail": guardrail, "mean": mean, "control_mean": theirs}
    return Event(
        "guardrail_breached", text, detail | {"paused": not look.settings.arms[arm].active}
    )


def _worded(mean: float) -> str:
    return f"{mean:,.0f}" if mean >= 100 else f"{mean:.3g}"

"""Signs that an integration is broken, or that a figure misleads."""

from collections.abc import Mapping

from agent.model.statistics import Statistics
from agent.model.view import View
from agent.reports import shifts
from agent.reports.control import differ_in_audience
from agent.reports.guardrails import blindness
from agent.reports.reporting import reporting_faults
from agent.reports.rewards import reports_for
from agent.reports.timeline import Timeline
from agent.schemas.decisions import Problem

# The level at which each of `Recent.signs` gives a warning, with its code and its message.
SIGNS = {
    "late": (
        0.0475,
        "late_rewards",
        "Many recent observes came after the window of {window:,} s and were refused. "
        "Report sooner, or create an experiment with a longer window_seconds.",
    ),
    "ambiguous": (
        0.1,
        "ambiguous_observes",
        "Many recent observes by unit were taken for resends and not counted, because an earlier "
        "decision of the unit has the same reward. Send an event_id with each, such as an order "
        "number, or observe by decision_id.",
    ),
    "unmatched": (
        0.25,
        "unmatched_observes",
        "Many recent observes named a unit with no decision, and were refused. Send the same unit "
        "to /choose and /observe, and only for visitors who were given an arm. If rewards take "
        "over {window:,} s, create an experiment with a longer window_seconds.",
    ),
    "doubtful": (
        0.05,
        "rewards_after_finish",
        "Observes by unit since the finish were counted for other arms, though those visitors may "
        "have come back and seen the final one. That flatters those arms' counts, and leaves the "
        "verdict alone. Send the arm with each observe, or observe by decision_id.",
    ),
    "dominant": (
        0.3,
        "dominant_unit",
        "One unit made most of the recent chooses, so they share its arm and teach little. Check "
        "that each visitor has an id of their own, and not a stand-in such as 'undefined'. Leave "
        "the unit out where there is none.",
    ),
    "behind": (
        0.05,
        "model_behind",
        "Recent decisions were drawn from a model that missed rewards from over a second before, "
        "because fitting it takes too long. Use fewer arms, shorter vectors or a faster host.",
    ),
    "contextless": (
        0.0005,
        "contexts_lost",
        "Recent rewards were counted but taught the model nothing, because Redis had lost their "
        "contexts. Set its maxmemory-policy to noeviction, and let nothing else delete its keys.",
    ),
}


def warnings(
    view: View,
    timeline: Timeline,
    statistics: Statistics,
    *,
    reversed_arms: tuple[str, str] | None,
    standing: Mapping[str, str],
) -> list[Problem]:
    settings, recent = view.experiment.settings, statistics.recent
    found = {}
    if not view.experiment.served:
        found["nothing_served"] = (
            "Every arm is paused, so each choose is refused. Make an arm active."
            if settings.arms
            else "Every arm has expired or been removed, so each choose is refused. Add an arm."
        )
    reports = reports_for(settings)
    found.update(reporting_faults(timeline))
    for sign, (level, code, message) in SIGNS.items():
        if recent.signs[sign] >= level:
            found[code] = message.format(window=settings.window_seconds)
    if reversed_arms and "rewards_stopped" not in found:  # which would be the cause
        pooled, weighted = reversed_arms
        found["rates_disagree"] = (
            f"'{pooled}' has the higher pooled {reports.measure}, but '{weighted}' does better "
            "period by period: the base rate moved while the traffic did. Go by the verdict; "
            "half_life_seconds helps the policy to follow."
        )
    if not settings.finished:
        periods = shifts.periods_of(timeline)
        if plain := shifts.plain_shifts(timeline, periods):
            experiment = view.experiment
            message = shifts.described(experiment, periods, plain[0])
            found["rate_shifted"] = message + shifts.advice(experiment)
    if settings.guardrails and (blind := blindness(view, statistics)):
        found["guardrail_blind"] = blind
    if settings.control and not view.experiment.features and differ_in_audience(view, statistics):
        found["control_incomparable"] = (
            "Many recent chooses were limited by `eligible`, so the arms have different visitors "
            "and no gain over the control is given. Give each audience its own experiment."
        )
    if statistics.crowded:
        names = ", ".join(f"'{name}'" for name in statistics.crowded)
        found["many_categories"] = (
            f"There are more values of {names} than there is room for, so the rarest are treated "
            "as one. If they are ids, send what is known of each in their place."
        )
    if view.experiment.record.has_units_to_unlog:
        found["units_in_log"] = (
            "log_units is off, but not every id has been taken out of the log yet. If this lasts, "
            "send that change again."
        )
    if settings.seed is not None and (settings.reads_clock or settings.acts):
        what = "The evidence" if settings.reads_clock else "When the agent acts"
        found["seed_reads_clock"] = (
            f"{what} depends on the clock, so the seed cannot make the arms repeat."
        )
    return [Problem(code=code, message=text) for code, text in (found | dict(standing)).items()]

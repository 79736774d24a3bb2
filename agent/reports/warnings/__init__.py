"""Signs that an integration is broken, or that a figure misleads."""

from collections.abc import Iterator, Mapping

from agent.model.recent import Recent
from agent.model.view import View
from agent.reports.timeline import Timeline
from agent.schemas.decisions import Problem

SUSPICIOUS_SUCCESSES = 20
# So many decisions, unanswered for this part of the window. Where only successes are reported,
# silence is normal: a rate of 1% leaves 500 decisions silent less than once in a hundred times.
SUSPICIOUS_SILENCE = {"explicit": (20, 0.1), "successes_only": (500, 1.0)}
LEAST_WAIT_SECONDS = 60
SUSPICIOUS_LATE_SHARE = 0.0475


def warnings(
    view: View,
    timeline: Timeline,
    *,
    recent: Recent,
    reversed_arms: tuple[str, str] | None,
    standing: Mapping[str, str],
) -> list[Problem]:
    found = dict(_about_rewards(view, timeline, recent))
    if reversed_arms:
        pooled, weighted = reversed_arms
        found["rates_disagree"] = (
            f"'{pooled}' has the higher pooled rate, but '{weighted}' does better period by "
            "period: the base rate moved while the traffic did. Go by the verdict and the "
            "period-weighted rates; half_life_seconds helps the policy to follow."
        )
    settings = view.experiment.settings
    if settings.seed is not None and settings.reads_clock:
        found["seed_reads_clock"] = (
            "The evidence depends on the clock, so the seed cannot make the arms repeat."
        )
    return [Problem(code=code, message=text) for code, text in (found | dict(standing)).items()]


def _about_rewards(view: View, timeline: Timeline, recent: Recent) -> Iterator[tuple[str, str]]:
    settings = view.experiment.settings
    explicit, window = settings.feedback == "explicit", settings.window_seconds
    _, successes, failures, _, _ = view.counts.sum(axis=0).tolist()
    if explicit and successes >= SUSPICIOUS_SUCCESSES and not failures:
        message = (
            f"{successes:,} rewards of 1 and none of 0: every arm looks perfect, so none can win. "
            "Report a 0 for each decision that fails, or use the feedback successes_only."
        )
        yield "no_failures", message

    rewards = successes + failures if explicit else successes
    enough, part = SUSPICIOUS_SILENCE[settings.feedback]
    wait = min(window, max(LEAST_WAIT_SECONDS, part * window))
    if not rewards and (silent := timeline.shown_before(wait)) >= enough:
        message = (
            f"No {'reward' if explicit else 'success'} has been recorded, though {silent:,} "
            f"decisions are over {wait:,.0f} s old, so the arms cannot be told apart. "
            "Unless rewards are that slow or rare, check that the application calls /observe."
        )
        yield "no_rewards", message

    if recent.signs["late"] >= SUSPICIOUS_LATE_SHARE:
        message = (
            f"Many recent observes came after the window of {window:,} s and were refused. "
            "Report sooner, or create an experiment with a longer window_seconds."
        )
        yield "late_rewards", message

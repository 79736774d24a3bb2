"""Signs that the application reports its rewards wrongly, or not at all."""

from collections.abc import Iterator

from agent.reports.rewards import reports_for
from agent.reports.stopped import unanswered
from agent.reports.timeline import Timeline
from agent.reports.uploads import batching_period

# So many decisions, unanswered for this part of the window. Where only successes are reported,
# silence is normal: a rate of 1% leaves 500 decisions silent less than once in a hundred times.
SUSPICIOUS_SILENCE = {"explicit": (20, 0.1), "successes_only": (500, 1.0)}
LEAST_WAIT_SECONDS = 60
MISREPORTED = {"no_failures", "all_successes", "batched_rewards"}  # so no rate can be trusted


def reporting_faults(timeline: Timeline) -> dict[str, str]:
    """The message of each warning, by its code."""
    view = timeline.view
    found = dict(reports_for(view.experiment.settings).warnings(view, timeline, timeline.traffic))
    return found | dict(_missing_or_late(timeline))


def is_misreported(timeline: Timeline) -> bool:
    return not MISREPORTED.isdisjoint(reporting_faults(timeline))


def _missing_or_late(timeline: Timeline) -> Iterator[tuple[str, str]]:
    view, traffic = timeline.view, timeline.traffic
    settings = view.experiment.settings
    explicit, window = settings.feedback == "explicit", settings.window_seconds
    _, successes, failures, _, _ = view.totals.tolist()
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

    if stop := unanswered(traffic, explicit=explicit):
        message = (
            f"Rewards used to come, but {stop.decisions:,} later decisions have brought "
            f"{f'only {stop.rewards:,}' if stop.rewards else 'none'}, so the arms are judged on "
            "too little. Check that the application still calls /observe, and what it is answered."
        )
        yield "rewards_stopped", message

    waiting = view.reading.waiting
    if waiting and not waiting.reached and (period := batching_period(traffic)):
        message = (
            f"Successes came in a burst after {period / 60_000:,.0f} minutes with none. They are "
            "taken for slow ones, so the rates read wrong. Send occurred_at with each, or report "
            "them as they happen."
        )
        yield "batched_rewards", message

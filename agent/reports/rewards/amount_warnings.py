"""Signs that amounts are being counted otherwise than their owner thinks."""

from collections.abc import Iterator

from agent.model.rewards.amount.totals import Totals
from agent.model.view import View
from agent.reports.timeline import Timeline

OFTEN_CAPPED = 0.02  # of the successes
SUSPICIOUS_EVENTS = 20
LEAST_WAIT_SECONDS = 60
SILENT_FOR_EACH, STRAY_ZEROS = 2, 0.1  # per success


def amount_warnings(
    view: View, timeline: Timeline, by_arm: list[Totals]
) -> Iterator[tuple[str, str]]:
    settings = view.experiment.settings
    _, successes, failures, _, _ = view.counts.sum(axis=0).tolist()
    if (capped := sum(each.capped for each in by_arm)) > OFTEN_CAPPED * successes:
        message = (
            f"{capped:,} of {successes:,} successes passed the cap of {settings.reward_cap:,.15g} "
            "and count as the cap, so an arm with larger amounts looks worse than it is. If that "
            "matters, create an experiment with a higher reward_cap."
        )
        yield "often_capped", message

    if any(each.total < 0 and each.refunds >= SUSPICIOUS_EVENTS for each in by_arm):
        message = (
            "An arm's amounts add up to less than 0, and a decision's total under 0 counts as 0, "
            "so the arms cannot be told apart by it. For a cost, report a fixed budget less the "
            "cost. For refunds, check that their sales are reported too."
        )
        yield "negative_totals", message

    # Scores that are never 0 are fine, as long as decisions do get them.
    zeros = failures - sum(each.former_successes for each in by_arm)
    few_zeros = successes >= SUSPICIOUS_EVENTS and zeros <= STRAY_ZEROS * successes
    if settings.feedback == "explicit" and few_zeros:
        silent = timeline.shown_before(LEAST_WAIT_SECONDS) - successes - failures
        if silent > SILENT_FOR_EACH * successes:
            message = (
                f"{successes:,} decisions have an amount and {silent:,} have none, not even a 0. "
                "Only the former count, so arms are compared by their mean sale and not by revenue "
                "per visitor. If silence means 0, report it, or use the feedback successes_only."
            )
            yield "unreported_zeros", message

    if settings.public_observe:
        message = (
            "public_observe does not reach amounts: an observe with no key is refused. Report them "
            "from your server, and turn the setting off."
        )
        yield "amounts_need_key", message

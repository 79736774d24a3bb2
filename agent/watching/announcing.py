"""Verdicts and warnings, each said once."""

from agent.model.events import Event
from agent.reports import shifts
from agent.reports.state import own_warnings
from agent.reports.verdict import reached, verdict
from agent.watching.look import Look
from policies.analysis.shift import Periods, Shift, others_moved

GONE_MS = 3_600_000  # a warning that comes back sooner is the same one


def announce_verdict(look: Look) -> None:
    experiment, found = look.experiment, reached(look.view, look.statistics)
    if not found or found.status == "running":
        return
    # A new rival is a new question.
    field = len({*experiment.record.compared, *experiment.active}) + experiment.record.roster.rivals
    if look.is_news(found.status, found.arm, field):
        detail = {"status": found.status, "arm": found.arm}
        look.events.append(Event("verdict", verdict(look.view, look.statistics).message, detail))


def announce_warnings(look: Look) -> None:
    present = {}
    for warning in own_warnings(look.view, look.statistics, look.timeline):
        if warning.code == "rate_shifted":
            periods = shifts.periods_of(look.timeline)
            shift = shifts.plain_shifts(look.timeline, periods)[0]
            present[shift_key(look, shift)] = shift_event(look, periods, shift, warning.message)
        else:
            present[warning.code] = Event("warning", warning.message, {"code": warning.code})
    now = look.view.snapshot.now
    known = {
        key: gone or now
        for key, gone in look.memory.warnings.items()
        if now - (gone or now) < GONE_MS
    }
    look.events += [event for key, event in present.items() if key not in known]
    look.memory.warnings = {**known, **dict.fromkeys(present)}


def shift_key(look: Look, shift: Shift) -> str:
    arm = "" if shifts.is_pooled(look.experiment) else look.name(shift.arm)
    return f"rate_shifted {arm} {'down' if shift.after < shift.before else 'up'}"


def shift_event(
    look: Look, periods: Periods, shift: Shift, text: str, action: str = "warned"
) -> Event:
    scale, is_one_arm = look.experiment.rewards.scale, not shifts.is_pooled(look.experiment)
    detail = {
        "arm": look.name(shift.arm) if is_one_arm else None,
        "before": scale * round(shift.before, 11),
        "after": scale * round(shift.after, 11),
        "others_moved": others_moved(periods, shift),
        "action": action,
    }
    return Event("rate_shifted", text, detail)

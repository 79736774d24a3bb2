"""The events that a person's create or change leaves."""

from dataclasses import fields
from typing import Any

from agent.model.events import MOST_LISTED, Event, listed, shortened
from agent.model.record import Record
from agent.model.settings import SETTINGS, Arm, Settings

MOST_WORDED = 5


def created(settings: Settings, actor: str) -> Event:
    names = [arm.name for arm in settings.arms]
    detail = {"arms": names[:MOST_LISTED], "policy": shortened(settings.policy)}
    for each in SETTINGS:
        if (value := getattr(settings, each.name)) != each.default:
            detail[each.name] = shortened(value)
    return Event("created", f"Created, with {listed(names)}.", detail, actor)


def changed(old: Settings, record: Record, actor: str, verb: str = "removed") -> list[Event]:
    """None if nothing has changed. `verb` is for the arms that have gone."""
    new, detail, phrases = record.settings, dict[str, Any](), []
    before, after = ({arm.name: arm for arm in each.arms} for each in (old, new))
    arms = [arm for arm in new.arms if arm != before.get(arm.name)]
    gone = [name for name in before if name not in after]
    if arms or gone:
        pairs = [_differences(before.get(arm.name), arm) for arm in arms[:MOST_LISTED]]
        detail["arms"] = _pair([was for was, _ in pairs if was], [now for _, now in pairs])
        if gone:
            detail["arms"]["removed"] = gone[:MOST_LISTED]
        phrases += _about_arms(before, arms)
    if gone:
        phrases.append(f"{verb} {listed(gone)}")
    for name in ("policy", *(each.name for each in SETTINGS)):
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            detail[name] = _pair(was, now)
            phrases.append(_about_setting(name, was, now))
    if not detail:
        return []
    if len(phrases) > MOST_WORDED:
        phrases[MOST_WORDED:] = [f"{len(phrases) - MOST_WORDED} more"]
    only_come_and_go = detail.keys() == {"arms"} and not any(arm.name in before for arm in arms)
    is_turnover = only_come_and_go and record.roster.removed > 0
    events = [Event("changed", f"Changed: {'; '.join(phrases)}.", detail, actor, is_turnover)]
    if new.finished and new.finished != old.finished:
        events.append(finished(new.finished, actor))
    return events


def finished(arm: str, actor: str) -> Event:
    text = f"Finished on '{arm}'. Everyone now gets it, and nothing more is counted."
    return Event("finished", text, {"arm": arm}, actor)


def _pair(old: Any, new: Any) -> dict[str, Any]:
    return {"old": shortened(old), "new": shortened(new)}


def _differences(old: Arm | None, new: Arm) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """The arm's name and the fields that differ, as they were and as they are."""
    base = old or Arm(new.name)
    names = [f.name for f in fields(Arm) if getattr(base, f.name) != getattr(new, f.name)]
    was, now = ({name: getattr(arm, name) for name in ("name", *names)} for arm in (base, new))
    return was if old else None, now


def _about_arms(before: dict[str, Arm], arms: list[Arm]) -> list[str]:
    by_verb: dict[str, list[str]] = {}
    for arm in arms:
        if (old := before.get(arm.name)) is None:
            verb = "added"
        else:
            verb = "edited" if old.active == arm.active else "resumed" if arm.active else "paused"
        by_verb.setdefault(verb, []).append(arm.name)
    return [f"{verb} {listed(names)}" for verb, names in by_verb.items()]


def _about_setting(name: str, old: Any, new: Any) -> str:
    if name == "finished" and new is None:
        return "reopened, as a new test"
    if name == "guardrails" and new:
        return f"guardrails are now {listed([each.name for each in new])}"
    if name == "description":
        return "the description"
    if name == "tags":
        return f"tags are now {listed(list(new)) if new else 'none'}"
    if name == "context":
        return f"added the features {listed([each for each in new if each not in old])}"
    if name == "policy" and old.name == new.name:
        return f"the parameters of {new.name}"
    return f"{name} from {_worded(old)} to {_worded(new)}"


def _worded(value: Any) -> str:
    if value is None or value == ():
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:,.15g}"
    if isinstance(value, tuple):
        return listed([each.name for each in value])
    return f"'{getattr(value, 'name', value)}'"

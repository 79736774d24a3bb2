"""Under the goal `decide`: dropping the beaten arms, and finishing."""

from dataclasses import replace

from agent.experiments import changes
from agent.experiments.revising import with_arms
from agent.model.events import AGENT, MOST_LISTED, Event, listed
from agent.reports import control
from agent.reports.race import standing
from agent.reports.verdict import reached
from agent.watching.announcing import announce_verdict
from agent.watching.look import Look


def race(look: Look) -> None:
    view, experiment = look.view, look.experiment
    if look.settings.goal != "decide" or look.settings.only_arm or not experiment.active:
        return
    leader, beaten, _, _ = standing(view, look.statistics)
    found = reached(view, look.statistics)
    status = found.status if found else "running"
    if status == "equivalent":
        is_in = experiment.control is not None and experiment.control in experiment.active
        _finish(look, look.settings.control if is_in else look.name(leader))
        return
    if beaten:
        _drop(look, beaten, leader)
    if status == "winner":
        _finish(look, look.name(leader))


def _drop(look: Look, beaten: list[int], leader: int) -> None:
    experiment, frozen = look.experiment, dict(look.course.frozen)
    if experiment.control is not None:
        gains = control.gains(look.view, look.statistics, look.timeline)
        frozen |= {
            k: gains[k] for k in (range(len(gains)) if experiment.control in beaten else beaten)
        }
    dropped = {**look.course.dropped, **dict.fromkeys(beaten, leader)}
    look.settings = with_arms(look.settings, beaten, active=False)
    look.course = replace(look.course, dropped=dropped, frozen=frozen)
    left, by = len(experiment.active) - len(beaten), look.name(leader)
    still = f" {left:,} arms are still in the race." if left > 1 else ""
    names = list(map(look.name, beaten))
    if len(names) > MOST_LISTED:  # an event for each would flood the journal, and a chat channel
        text = f"{listed(names)} are dropped, since '{by}' has beaten them.{still}"
        detail = {"arm": names[0], "by": by, "others": len(names) - 1}
        look.events.append(Event("arm_dropped", text, detail))
        return
    for name in names:
        text = f"'{name}' is dropped, since '{by}' has beaten it.{still}"
        look.events.append(Event("arm_dropped", text, {"arm": name, "by": by}))


def _finish(look: Look, arm: str | None) -> None:
    assert arm
    announce_verdict(look)
    look.settings = replace(look.settings, finished=arm)
    look.events.append(changes.finished(arm, AGENT))

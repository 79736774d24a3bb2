"""Where an experiment stands: what has been decided, and each arm against the control."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from banditd.measures import Document, format_for
from banditd.terminal import printable, table

if TYPE_CHECKING:
    from rich.console import RenderableType


def label(arm: Document) -> str:
    status = "" if arm["active"] else " (dropped)" if arm.get("dropped_by") else " (paused)"
    return f"{arm['name']}{status}"


def sections(state: Document) -> Iterator["RenderableType"]:
    """Each ends with an empty line. An older agent has none of these fields."""
    from rich.text import Text

    if lines := list(_status(state)):
        yield from (Text(printable(line)) for line in lines)
        yield ""
    if state.get("control") and len(state["arms"]) > 1:
        yield from (_gains(state), "")
    for guardrail in state.get("guardrails", ()):
        name, cap, tolerance = guardrail["name"], guardrail["cap"], 100 * guardrail["tolerance"]
        title = f"Guardrail '{name}': cap {cap:,.15g}, tolerance {tolerance:,.10g}%"
        yield from (Text(printable(title)), _harms(state, guardrail), "")


def _status(state: Document) -> Iterator[str]:
    if finished := state.get("finished"):
        yield (
            f"Finished on '{finished}': everyone gets it, and new decisions are not counted. "
            "`update --clear finished` reopens it."
        )
    beaten = defaultdict(list)
    for arm in state["arms"]:
        if by := arm.get("dropped_by"):
            beaten[by].append(f"'{arm['name']}'")
    for by, names in beaten.items():
        yield f"Dropped: {', '.join(names)}, beaten by '{by}'."
    for arm in state["arms"]:
        if breached := [f"'{harm['name']}'" for harm in arm.get("harms", ()) if harm["breached"]]:
            outcome = "is still active" if arm["active"] else "is paused"
            yield f"Breached: {', '.join(breached)}, by '{arm['name']}', which {outcome}."
    if needed := state["verdict"].get("decisions_needed"):
        yield f"Still needed: about {needed:,} decisions."


def _gains(state: Document) -> "RenderableType":
    def cells(gain: Document | None) -> list[str]:
        if not gain or gain["relative"] is None:
            return ["-", "-"]
        return [f"{gain['relative']:+,.1%}", f"{gain['low']:+,.1%} to {gain['high']:+,.1%}"]

    control, confidence = state["control"], 100 * state["confidence"]
    others = (arm for arm in state["arms"] if arm["name"] != control)
    headings = ["arm", printable(f"gain over '{control}'"), f"{confidence:.10g}% interval"]
    return table(headings, ([label(arm), *cells(arm["versus_control"])] for arm in others))


def _harms(state: Document, guardrail: Document) -> "RenderableType":
    harms = [
        (arm, harm)
        for arm in state["arms"]
        for harm in arm["harms"]
        if harm["name"] == guardrail["name"]
    ]
    mean_format = format_for(max(harm["mean"] or 0 for _, harm in harms))

    def note(arm: Document, harm: Document) -> str:
        if arm["name"] == state["control"]:
            return "control"
        return "breached" if harm["breached"] else ""

    rows = (
        [
            label(arm),
            "-" if harm["mean"] is None else format(harm["mean"], mean_format),
            *(f"{harm[count]:,}" for count in ("trials", "harmed", "capped")),
            note(arm, harm),
        ]
        for arm, harm in harms
    )
    return table(["arm", "harm per decision", "trials", "harmed", "capped", ""], rows)

"""What an experiment with context has learned: which features matter, and who gets which arm."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from banditd.measures import Document, Successes, any_success, belief_columns, measure_of
from banditd.terminal import table, table_by_arm

if TYPE_CHECKING:
    from rich.console import Group, RenderableType

OVERVIEW_NOTE = (
    "Each mean is what the arm would earn if shown to everyone. Arms get different contexts, so "
    "their counts cannot be compared.\n"
    "--explain FEATURE=VALUE compares them for one context, and --segments FEATURE says who got "
    "which."
)
SEGMENTS_NOTE = (
    "Within a segment, the other features and the time still decide who gets an arm. "
    "To compare arms, use --explain."
)


def overview(state: Document, measure: Successes) -> list["RenderableType"]:
    """No arm is put forward as the best, and no plain rate is shown."""
    beliefs = belief_columns(measure, compared=False)
    del beliefs["P(best)"], beliefs["expected loss"]
    known = any_success(state["arms"])
    features = (
        [
            each["name"],
            each["type"],
            f"{each['importance']:.1%}" if known else "-",
            measure.mean(each["gain"]) if known else "-",
        ]
        for each in sorted(state["features"], key=lambda each: -each["gain"])
    )
    headings = ["feature", "type", "changes the best arm", "gain per decision"]
    return [
        table(headings, features, text_columns=2),
        "",
        table_by_arm(state["arms"], beliefs | measure.sums()),
        "",
        OVERVIEW_NOTE,
        "",
    ]


def render_explanation(state: Document, arms: Sequence[Document]) -> "RenderableType":
    columns = belief_columns(measure_of(state), compared=any_success(state["arms"]))
    return table_by_arm(arms, columns)


def render_segments(state: Document, by: str, segments: Sequence[Document]) -> "Group":
    from rich.console import Group

    if not segments:
        return Group("No decisions yet.")
    measure, counts = measure_of(state), ("decisions", "successes", "failures")
    amounts = ["counted"] if state["reward_type"] == "amount" else []
    rows = (
        [
            _label(segment),
            arm["name"],
            f"{arm['decisions'] / segment['decisions']:.1%}" if segment["decisions"] else "-",
            *(f"{arm[count]:,}" for count in counts),
            *(measure.sum(arm[each]) for each in amounts),
        ]
        for segment in segments
        for arm in segment["arms"]
    )
    headings = [by, "arm", "served", *counts, *amounts]
    return Group(table(headings, rows, text_columns=2), "", SEGMENTS_NOTE)


def _label(segment: Document) -> str:
    """A value that could be taken for one of our labels, or for none, is quoted."""
    value = segment["value"]
    if segment.get("other"):
        return "(other)"
    if value is None:
        return "(missing)"
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return f'"{text}"' if text in ("(other)", "(missing)", "") or text != text.strip() else text

"""What a ranking has learned: the present order, and how much each position is seen."""

from typing import TYPE_CHECKING

from banditd.measures import Document, Successes, any_success, belief_columns
from banditd.terminal import table

if TYPE_CHECKING:
    from rich.console import RenderableType

OVERVIEW_NOTE = (
    "Each mean is the arm's rate at position 1, and each share its chance of being there. "
    "The counts are over all positions, so they cannot be compared."
)


def in_order(state: Document) -> list[Document]:
    """Best first, and then the paused arms."""
    return sorted(state["arms"], key=lambda arm: (not arm["active"], -arm["belief"]["mean"]))


def overview(state: Document, measure: Successes) -> list["RenderableType"]:
    arms = in_order(state)
    compared = any_success(arms)
    known = compared or any(arm["prior"] for arm in arms)
    columns = measure.origins() | belief_columns(measure, compared)
    del columns["expected loss"]  # of serving one arm alone
    rows = (
        [
            str(place) if known and arm["active"] else "-",
            arm["name"],
            *(cell(arm) for cell in columns.values()),
        ]
        for place, arm in enumerate(arms, 1)
    )
    order = table(["rank", "arm", *columns], rows, text_columns=2)
    return [order, "", *exposure(state), OVERVIEW_NOTE, ""]


def exposure(state: Document) -> list["RenderableType"]:
    figures = zip(state["exposure"], state["exposure_intervals"], strict=True)
    rows = (
        [str(position), f"{value:.2f}", f"{low:.2f} to {high:.2f}" if position > 1 else "-"]
        for position, (value, (low, high)) in enumerate(figures, 1)
    )
    return [table(["position", "exposure", "95% interval"], rows), ""]

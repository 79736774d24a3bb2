"""An experiment's state, laid out for reading."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from banditd.terminal import console, print_json, printable, table

if TYPE_CHECKING:
    from rich.console import Group

    from banditd_client import Experiment


def print_state(state: "Experiment", as_json: bool) -> None:
    if as_json:
        print_json(state)
    else:
        console().print(render_state(state))


def describe_policy(policy: Mapping[str, Any]) -> str:
    given = [
        f"{key}={value}" for key, value in policy.items() if key != "name" and value is not None
    ]
    return " ".join([policy["name"], *given])


def render_state(state: "Experiment") -> "Group":
    from rich.console import Group
    from rich.text import Text

    settings = [
        describe_policy(state["policy"]),
        f"{state['feedback']} feedback",
        f"window {state['window_seconds']:,.10g} s",
    ]
    if state["seed"] is not None:
        settings.append(f"seed {state['seed']}")
    if state["warm_start"]:
        settings.append("warm start")
    arms = state["arms"]
    counts = table(
        ["arm", "decisions", "successes", "failures", "pending", "expired", "cancelled"],
        (
            [
                arm["name"] + ("" if arm["active"] else " (paused)"),
                f"{arm['decisions']:,}",
                f"{arm['successes']:,}",
                f"{arm['failures']:,}",
                f"{arm['pending']:,}",
                f"{arm['expired']:,}",
                f"{arm['cancelled']:,}",
            ]
            for arm in arms
        ),
    )
    beliefs = table(
        ["arm", "mean", "95% interval", "P(best)", "expected loss", "share"],
        (
            [
                arm["name"],
                f"{arm['posterior']['mean']:.4f}",
                f"{arm['posterior']['low']:.4f} to {arm['posterior']['high']:.4f}",
                f"{arm['probability_best']:.1%}",
                f"{arm['expected_loss']:.4f}",
                f"{arm['share']:.1%}",
            ]
            for arm in arms
        ),
    )
    warnings = [
        Text("\n" + printable(f"Warning: {each['message']} ({each['code']})"), style="yellow")
        for each in state["warnings"]
    ]
    title = Text(printable(f"{state['name']}: {', '.join(settings)}"), style="bold")
    return Group(title, "", counts, "", beliefs, *warnings)

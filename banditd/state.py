"""An experiment's state, laid out for reading."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from agent.model.settings import SETTINGS, Setting
from banditd.measures import Columns, Successes, any_success, measure_of
from banditd.setting_flags import has_flag
from banditd.terminal import console, print_json, printable, table

if TYPE_CHECKING:
    from rich.console import Group
    from rich.table import Table

    from banditd_client import Experiment

ALWAYS_SHOWN = ("feedback", "window_seconds")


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

    arms, measure = state["arms"], measure_of(state)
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
    beliefs = _by_arm(state, measure.origins() | _beliefs(measure, compared=any_success(arms)))
    parts = (_by_arm(state, columns), "") if (columns := measure.parts()) else ()
    warnings = [
        Text("\n" + printable(f"Warning: {each['message']} ({each['code']})"), style="yellow")
        for each in state["warnings"]
    ]
    title = Text(printable(f"{state['name']}: {', '.join(_settings(state))}"), style="bold")
    findings = [Text(printable(line)) for line in _findings(state, measure)]
    return Group(title, "", beliefs, "", *parts, counts, "", *findings, *warnings)


def _by_arm(state: "Experiment", columns: Columns) -> "Table":
    rows = ([arm["name"], *(cell(arm) for cell in columns.values())] for arm in state["arms"])
    return table(["arm", *columns], rows)


def _beliefs(measure: Successes, compared: bool) -> Columns:
    def figure(arm: Mapping[str, Any], name: str) -> str:
        return measure.mean(_belief(arm)[name])

    def interval(arm: Mapping[str, Any]) -> str:
        low, high = figure(arm, "low"), figure(arm, "high")
        return "-" if low == "-" else f"{low} to {high}"

    return {
        measure.mean_heading: lambda arm: figure(arm, "mean"),
        "95% interval": interval,
        "P(best)": lambda arm: f"{_belief(arm)['probability_best']:.1%}" if compared else "-",
        "expected loss": lambda arm: figure(arm, "expected_loss") if compared else "-",
        "share": lambda arm: f"{arm['share']:.1%}",
    }


def _belief(arm: Mapping[str, Any]) -> Mapping[str, float]:
    """An older agent has only the posterior under each arm's own prior."""
    belief: Mapping[str, float] = arm.get("belief") or {**arm, **arm["posterior"]}
    return belief


def _findings(state: Mapping[str, Any], measure: Successes) -> Iterator[str]:
    yield f"Verdict: {state['verdict']['message']}"
    active = [arm for arm in state["arms"] if arm["active"]]
    if not any_success(state["arms"]):
        yield "Expected loss: too early to tell, as no arm has a success."
    elif active:
        safest = min(active, key=lambda arm: _belief(arm)["expected_loss"])
        loss = _belief(safest)["expected_loss"]
        yield (
            f"Expected loss: {measure.loss(1000 * loss)} in 1,000 decisions, "
            f"if you serve only '{safest['name']}' from now on."
        )
    if any(warning["code"] == "rates_disagree" for warning in state["warnings"]):
        for arm in active:
            if arm["rate"] is not None:
                yield (
                    f"{measure.rate_name} of '{arm['name']}': {arm['rate']:.4f} pooled, "
                    f"{arm['period_weighted_rate']:.4f} period-weighted."
                )
    lift = state["lift"]
    if not lift:
        yield "Lift: not measured; --holdout sets some traffic aside for that."
    elif lift["relative"] is None:
        yield "Lift: not known until the policy has a trial and the holdout a success."
    else:
        yield (
            f"Lift: {lift['relative']:+.1%} over an even split ({100 * state['confidence']:.10g}% "
            f"interval {lift['low']:+.1%} to {lift['high']:+.1%}), "
            f"or {measure.gain(lift)}."
        )


def _settings(state: Mapping[str, Any]) -> Iterator[str]:
    """The main settings, and whatever else is not at its default."""
    yield describe_policy(state["policy"])
    for setting in filter(has_flag, SETTINGS):
        value = state.get(setting.name)  # an older agent lacks the newer settings
        off = value is None or (value is False and not setting.default)
        if not off and (setting.name in ALWAYS_SHOWN or value != setting.default):
            yield _describe_setting(setting, value)


def _describe_setting(setting: Setting, value: Any) -> str:
    if setting.phrase:
        return setting.phrase.format(value)
    words = setting.name.removesuffix("_seconds").replace("_", " ")
    if isinstance(value, bool):
        return words if value else f"no {words}"
    if isinstance(value, str):
        return f"{words} {value}"
    return f"{words} {value:,.10g}" + (" s" if setting.name.endswith("_seconds") else "")

"""An experiment's state, laid out for reading."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from agent.model.settings import SETTINGS, Setting
from banditd import context_views, ranking_views, standing
from banditd.measures import Successes, any_success, belief_columns, belief_of, measure_of
from banditd.setting_flags import has_flag
from banditd.terminal import console, print_json, printable, table, table_by_arm

if TYPE_CHECKING:
    from rich.console import Group, RenderableType

    from banditd_client import Experiment

ALWAYS_SHOWN = ("feedback", "window_seconds")
COUNTS = ("decisions", "successes", "failures", "pending", "expired", "cancelled")
NO_ARMS = "No arms; `update --arm NAME` adds one."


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

    measure = measure_of(state)
    warnings = [
        Text("\n" + printable(f"Warning: {each['message']} ({each['code']})"), style="yellow")
        for each in state["warnings"]
    ]
    title = Text(printable(f"{state['name']}: {', '.join(_settings(state))}"), style="bold")
    findings = [Text(printable(line)) for line in _findings(state, measure)]
    about = [Text(printable(line)) for line in _about(state)]
    return Group(title, *about, "", *_tables(state, measure), "", *findings, *warnings)


def _about(state: Mapping[str, Any]) -> Iterator[str]:
    """Indented, so that no line of a description can pass for a verdict or a warning."""
    for line in state.get("description", "").strip().splitlines():
        yield f"  {line.expandtabs()}"
    if tags := state.get("tags"):
        yield f"Tags: {', '.join(tags)}"


def _tables(state: Mapping[str, Any], measure: Successes) -> list["RenderableType"]:
    ranks = state.get("positions")
    if not state["arms"]:
        return [*(ranking_views.exposure(state) if ranks else ()), NO_ARMS]
    if ranks:
        return [*ranking_views.overview(state, measure), _counts(ranking_views.in_order(state))]
    overview = context_views.overview if state.get("context") else _overview
    return [*standing.sections(state), *overview(state, measure), _counts(state["arms"])]


def _counts(arms: Sequence[Mapping[str, Any]]) -> "RenderableType":
    expiry = ["expires at"] if any(arm.get("expires_at") for arm in arms) else []
    rows = (
        [
            standing.label(arm),
            *(f"{arm[count]:,}" for count in COUNTS),
            *(arm["expires_at"] or "" for _ in expiry),
        ]
        for arm in arms
    )
    return table(["arm", *COUNTS, *expiry], rows)


def _overview(state: Mapping[str, Any], measure: Successes) -> list["RenderableType"]:
    arms, parts = state["arms"], measure.parts()
    beliefs = measure.origins() | belief_columns(measure, compared=any_success(arms))
    return [table_by_arm(arms, beliefs), "", *((table_by_arm(arms, parts), "") if parts else ())]


def _findings(state: Mapping[str, Any], measure: Successes) -> Iterator[str]:
    yield f"Verdict: {state['verdict']['message']}"
    if state["arms"] and not (state.get("context") or state.get("positions")):
        if not state.get("finished"):
            yield from _expected_loss(state, measure)
        yield from _disagreeing_rates(state, measure)
    if state["lift"] or not (state.get("finished") or state.get("goal") == "decide"):
        yield _lift(state, measure)  # otherwise no holdout could measure one


def _expected_loss(state: Mapping[str, Any], measure: Successes) -> Iterator[str]:
    """What it would cost to settle on the leader."""
    active = [arm for arm in state["arms"] if arm["active"]]
    if not any_success(state["arms"]):
        yield "Expected loss: too early to tell, as no arm has a success."
    elif active:
        safest = min(active, key=lambda arm: belief_of(arm)["expected_loss"])
        loss = belief_of(safest)["expected_loss"]
        yield (
            f"Expected loss: {measure.loss(1000 * loss)} in 1,000 decisions, "
            f"if you serve only '{safest['name']}' from now on."
        )


def _disagreeing_rates(state: Mapping[str, Any], measure: Successes) -> Iterator[str]:
    if any(warning["code"] == "rates_disagree" for warning in state["warnings"]):
        for arm in state["arms"]:
            if arm["active"] and arm["rate"] is not None:
                yield (
                    f"{measure.rate_name} of '{arm['name']}': {arm['rate']:.4f} pooled, "
                    f"{arm['period_weighted_rate']:.4f} period-weighted."
                )


def _lift(state: Mapping[str, Any], measure: Successes) -> str:
    lift = state["lift"]
    if not lift:
        return "Lift: not measured; --holdout sets some traffic aside for that."
    if lift["relative"] is None:
        return "Lift: not known until the policy has a trial and the holdout a success."
    at_random = "a random order" if state.get("positions") else "an even split"
    base = f"the control '{state['control']}'" if state.get("control") else at_random
    return (
        f"Lift: {lift['relative']:+.1%} over {base} ({100 * state['confidence']:.10g}% "
        f"interval {lift['low']:+.1%} to {lift['high']:+.1%}), "
        f"or {measure.gain(lift)}."
    )


def _settings(state: Mapping[str, Any]) -> Iterator[str]:
    """The main settings, and whatever else is not at its default."""
    yield describe_policy(state["policy"])
    for setting in filter(has_flag, SETTINGS):
        if setting.name == "description":
            continue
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

"""An experiment's state, laid out for reading."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from agent.model.settings import SETTINGS, Setting
from banditd.setting_flags import has_flag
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
    compared = _any_success(arms)
    origins = {"prior": _prior}
    if any(arm["imported"] for arm in arms):
        origins["imported"] = _imported
    beliefs = table(
        ["arm", *origins, "mean", "95% interval", "P(best)", "expected loss", "share"],
        (
            [
                arm["name"],
                *(describe(arm) for describe in origins.values()),
                f"{belief['mean']:.4f}",
                f"{belief['low']:.4f} to {belief['high']:.4f}",
                f"{belief['probability_best']:.1%}" if compared else "-",
                f"{belief['expected_loss']:.4f}" if compared else "-",
                f"{arm['share']:.1%}",
            ]
            for arm, belief in zip(arms, map(_belief, arms), strict=True)
        ),
    )
    warnings = [
        Text("\n" + printable(f"Warning: {each['message']} ({each['code']})"), style="yellow")
        for each in state["warnings"]
    ]
    title = Text(printable(f"{state['name']}: {', '.join(_settings(state))}"), style="bold")
    findings = [Text(printable(line)) for line in _findings(state)]
    return Group(title, "", beliefs, "", counts, "", *findings, *warnings)


def _belief(arm: Mapping[str, Any]) -> Mapping[str, float]:
    """An older agent has only the posterior under each arm's own prior."""
    belief: Mapping[str, float] = arm.get("belief") or {**arm, **arm["posterior"]}
    return belief


def _any_success(arms: Iterable[Mapping[str, Any]]) -> bool:
    """Until there is one, the arm that looks best is merely the least tried."""
    return any(
        arm["successes"] or (arm["imported"] and arm["imported"]["successes"]) for arm in arms
    )


def _findings(state: Mapping[str, Any]) -> Iterator[str]:
    yield f"Verdict: {state['verdict']['message']}"
    active = [arm for arm in state["arms"] if arm["active"]]
    if not _any_success(state["arms"]):
        yield "Expected loss: too early to tell, as no arm has a success."
    elif active:
        safest = min(active, key=lambda arm: _belief(arm)["expected_loss"])
        loss = _belief(safest)["expected_loss"]
        yield (
            f"Expected loss: {1000 * loss:.2f} successes in 1,000 decisions, "
            f"if you serve only '{safest['name']}' from now on."
        )
    if any(warning["code"] == "rates_disagree" for warning in state["warnings"]):
        for arm in active:
            if arm["rate"] is not None:
                yield (
                    f"Rate of '{arm['name']}': {arm['rate']:.4f} pooled, "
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
            f"or {lift['extra_successes']:+,.0f} successes."
        )


def _settings(state: Mapping[str, Any]) -> Iterator[str]:
    """What was fixed at creation, and whatever else is not at its default."""
    yield describe_policy(state["policy"])
    for setting in filter(has_flag, SETTINGS):
        value = state.get(setting.name)  # an older agent lacks the newer settings
        off = value is None or (value is False and not setting.default)
        if not off and (setting.fixed or value != setting.default):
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


def _prior(arm: Mapping[str, Any]) -> str:
    prior = arm["prior"]
    return f"Beta({prior['alpha']:g}, {prior['beta']:g})" if prior else "default"


def _imported(arm: Mapping[str, Any]) -> str:
    counts = arm["imported"]
    if not counts:
        return ""
    return f"{counts['successes']:,} of {counts['successes'] + counts['failures']:,}"

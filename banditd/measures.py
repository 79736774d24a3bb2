"""How each type of reward is put in figures and words."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Document = Mapping[str, Any]
Columns = dict[str, Callable[[Document], str]]  # under each heading, how to fill an arm's cell


class Successes:
    """Rewards of 0 or 1, whose mean is a rate."""

    mean_heading, rate_name = "mean", "Rate"

    def __init__(self, state: Document) -> None:
        self._state = state

    def mean(self, value: float) -> str:
        return f"{value:.4f}"

    def sum(self, value: float) -> str:
        return f"{value:,.0f}"

    def loss(self, value: float) -> str:
        return f"{value:.2f} successes"

    def gain(self, lift: Document) -> str:
        return f"{lift['extra_successes']:+,.0f} successes"

    def origins(self) -> Columns:
        """What the beliefs started from."""
        any_imported = any(arm["imported"] for arm in self._state["arms"])
        return {"prior": _prior} | ({"imported": _imported} if any_imported else {})

    def parts(self) -> Columns:
        """What the mean is made of."""
        return {}

    def sums(self) -> Columns:
        """What has been earned, where the counts do not say."""
        return {}


class Amounts(Successes):
    """Money or scores, so with no currency and with as many decimals as their size calls for."""

    mean_heading, rate_name = "per decision", "Conversion"

    def __init__(self, state: Document) -> None:
        super().__init__(state)
        means = [arm["belief"]["mean"] for arm in state["arms"]]
        self._mean_format = format_for(max(means, default=0))
        self._sum_format = format_for(state["reward_cap"])

    def mean(self, value: float) -> str:
        # Until there is an amount, a belief merely reflects the cap.
        return format(value, self._mean_format) if any_success(self._state["arms"]) else "-"

    def loss(self, value: float) -> str:
        return f"an amount of {self.sum(value)}"

    def gain(self, lift: Document) -> str:
        means = [lift[group]["mean"] for group in ("policy", "holdout")]
        # The lift outlasts the arms that earned it.
        form = self._mean_format if any_success(self._state["arms"]) else format_for(max(means))
        policy, holdout = (format(mean, form) for mean in means)
        extra = format(lift["extra_amount"], f"+{self._sum_format}")
        return f"{extra} in all, at {policy} per decision against {holdout}"

    def origins(self) -> Columns:
        return {}

    def parts(self) -> Columns:
        any_prior = any(arm["prior"] for arm in self._state["arms"])
        columns: Columns = {
            "conversion": lambda arm: "-" if arm["rate"] is None else f"{arm['rate']:.2%}",
            "per success": self._per_success,
            **self.sums(),
        }
        return columns | ({"prior of conversion": _prior} if any_prior else {})

    def sums(self) -> Columns:
        return {
            "counted": lambda arm: self.sum(arm["amount"]["counted"]),
            "total": lambda arm: self.sum(arm["amount"]["total"]),
            "capped": lambda arm: f"{arm['amount']['capped']:,}",
        }

    def _per_success(self, arm: Document) -> str:
        return _ratio(arm["amount"]["counted"], arm["successes"])

    def sum(self, value: float) -> str:
        return format(value, self._sum_format)


def measure_of(state: Document) -> Successes:
    return Amounts(state) if state.get("reward_type") == "amount" else Successes(state)


def belief_columns(measure: Successes, compared: bool) -> Columns:
    def figure(arm: Document, name: str) -> str:
        return measure.mean(belief_of(arm)[name])

    def interval(arm: Document) -> str:
        low, high = figure(arm, "low"), figure(arm, "high")
        return "-" if low == "-" else f"{low} to {high}"

    return {
        measure.mean_heading: lambda arm: figure(arm, "mean"),
        "95% interval": interval,
        "P(best)": lambda arm: f"{belief_of(arm)['probability_best']:.1%}" if compared else "-",
        "expected loss": lambda arm: figure(arm, "expected_loss") if compared else "-",
        "share": lambda arm: f"{arm['share']:.1%}",
    }


def belief_of(arm: Document) -> Mapping[str, float]:
    """An older agent has only the posterior under each arm's own prior."""
    belief: Mapping[str, float] = arm.get("belief") or {**arm, **arm["posterior"]}
    return belief


def any_success(arms: Iterable[Document]) -> bool:
    """Until there is one, the arm that looks best is merely the least tried."""
    return any(
        arm["successes"] or (arm["imported"] and arm["imported"]["successes"]) for arm in arms
    )


def overall_amounts(summary: Document) -> dict[str, str]:
    """A listed experiment's figures so far, over all its arms. Only one with amounts has any."""
    if summary.get("reward_type") != "amount":  # an older agent lists no type
        return {}
    arms = summary["arms"]
    successes, failures, pending = (
        sum(arm[count] for arm in arms) for count in ("successes", "failures", "pending")
    )
    trials = successes + failures + (pending if summary["feedback"] == "successes_only" else 0)
    counted = sum(arm["amount"]["counted"] for arm in arms)
    return {
        "per decision": _ratio(counted, trials),
        "conversion": f"{successes / trials:.2%}" if trials else "-",
        "per success": _ratio(counted, successes),
    }


def _ratio(amount: float, count: int) -> str:
    return format(amount / count, format_for(amount / count)) if count else "-"


def format_for(size: float) -> str:
    """Four significant digits of a number of this size, and never less than cents."""
    return f",.{max(2, 3 - math.floor(math.log10(size))) if size > 0 else 2}f"


def _prior(arm: Document) -> str:
    prior = arm["prior"]
    return f"Beta({prior['alpha']:g}, {prior['beta']:g})" if prior else "default"


def _imported(arm: Document) -> str:
    counts = arm["imported"]
    if not counts:
        return ""
    return f"{counts['successes']:,} of {counts['successes'] + counts['failures']:,}"

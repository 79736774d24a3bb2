"""`banditd plan`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.number_flags import numbers
from banditd.progress import progress
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable, table

if TYPE_CHECKING:
    from policies.planner.request import Move, Plan, PlanRequest

ARM_FIELDS = ("alpha", "beta", "reward_success", "reward_failure")
ARM_FORM = "ALPHA,BETA[,REWARD_SUCCESS,REWARD_FAILURE]"


def plan(
    horizon: Annotated[int, typer.Option(help="How many decisions.")],
    arm: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ALPHA,BETA",
            help="An arm's prior; add ,REWARD_SUCCESS,REWARD_FAILURE if not 1 and 0. Repeatable.",
        ),
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Plan from the posteriors of its active arms."),
    ] = None,
    policy: Annotated[str, typer.Option(help="The policy to value.")] = "optimal",
    means: Annotated[
        str | None, typer.Option(help="True success rates to value under, in place of the priors.")
    ] = None,
    ties: Annotated[
        Literal["first", "even"], typer.Option(help="How the optimal plan breaks ties.")
    ] = "first",
    warm_start: Annotated[
        bool | None,
        typer.Option(help="Issue every arm once first.", show_default="as the policy needs"),
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Compute the optimal plan, or any policy's exact value, over a finite horizon."""
    from pydantic import ValidationError

    from policies.planner import limits, solve
    from policies.planner.request import PlanRequest
    from policies.registry import parse_policy

    if bool(arm) == (experiment is not None):
        fail(f"give either --arm {ARM_FORM} for each arm, or --experiment NAME", BAD_INPUT)
    try:
        if experiment is None:
            arms = {str(index): parse_arm(text) for index, text in enumerate(arm or ())}
        else:
            arms = live_arms(experiment, url, key)
        request = PlanRequest.model_validate(
            {
                "arms": list(arms.values()),
                "horizon": horizon,
                # A horizon under 1 is reported as the flag's fault, not the policy's.
                "policy": parse_policy(policy, max(horizon, 1)),
                "means": None if means is None else numbers("--means", means, "0.3,0.5"),
                "ties": ties,
                "warm_start": warm_start,
            }
        )
        solve.check(request, limits.COMMAND_LIMITS)
    except ValidationError as error:
        first = error.errors()[0]
        where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        fail(f"{where}: {cause}" if where else cause, BAD_INPUT)
    except ValueError as error:
        fail(str(error), BAD_INPUT)

    states = limits.states(len(arms), horizon)
    brief = states <= (
        limits.SERVER_LIMITS.optimal if request.is_optimal else limits.SERVER_LIMITS.policy
    )
    with progress(horizon, quiet=brief) as on_progress:
        result = solve.plan(request, limits.COMMAND_LIMITS, on_progress)
    if as_json:
        print_json(result.model_dump() | ({} if experiment is None else {"arms": list(arms)}))
    else:
        print_plan(request, result, list(arms))


def parse_arm(text: str) -> dict[str, float]:
    values = numbers("--arm", text, "8,2")
    if len(values) not in (2, 4):
        raise ValueError(f"--arm takes {ARM_FORM}, not {text!r}")
    return dict(zip(ARM_FIELDS, values, strict=False))


def live_arms(experiment: str, url: str, key: str | None) -> dict[str, dict[str, float]]:
    with connect(url, key) as client:
        state = client.get_experiment(experiment)
    if state.get("context"):
        fail(
            f"{experiment} chooses by context, so its arms' posteriors cannot be compared; "
            "give --arm for each",
            BAD_INPUT,
        )
    if state.get("positions"):
        fail(
            f"{experiment} ranks lists, and its arms' posteriors ignore position; "
            "give --arm for each",
            BAD_INPUT,
        )
    arms = {
        arm["name"]: {"alpha": arm["posterior"]["alpha"], "beta": arm["posterior"]["beta"]}
        for arm in state["arms"]
        if arm["active"]
    }
    if not arms:
        fail(f"every arm of {experiment} is paused or removed, so there is nothing to plan")
    return arms


def print_plan(request: "PlanRequest", result: "Plan", names: Sequence[str]) -> None:
    output = console()
    basis = "the priors" if request.means is None else "the true means"
    output.print(
        f"Policy {result.policy.label}; horizon {request.horizon:,}; under {basis}; "
        f"{'' if result.warm_start else 'no '}warm start; {result.states:,} states\n"
    )
    regret = "Bayesian regret" if request.means is None else "Pseudo-regret"
    output.print(f"Expected reward {result.value:.12f}\n{regret} {result.regret:.6f}\n")
    rows = (
        [
            name,
            f"Beta({arm.alpha:.10g}, {arm.beta:.10g})",
            f"{arm.reward_success:g} or {arm.reward_failure:g}",
            f"{worth:.9f}",
            "best" if index == result.best_index else "",
        ]
        for index, (name, arm, worth) in enumerate(
            zip(names, request.arms, result.arm_values, strict=True)
        )
    )
    output.print(table(["arm", "prior", "pays", "value if first", ""], rows, text_columns=3))
    output.print("\n" + "\n".join(tree_lines(result.tree, names, "First", "")))


def tree_lines(move: "Move", names: Sequence[str], when: str, indent: str) -> Iterator[str]:
    chance = "" if move.probability == 1 else f" with probability {move.probability:.3f}"
    yield f"{indent}{when}: arm {printable(names[move.arm])}{chance}, {move.value:.4f} to come"
    for outcome, following in (("success", move.success), ("failure", move.failure)):
        if following:
            yield from tree_lines(following, names, f"after a {outcome}", indent + "  ")

"""The flags that `create` and `update` share. A setting's flag is named after its field."""

from functools import partial
from typing import Annotated

import typer

# In one table, 80 columns would cut the longer names short.
arm_option = partial(typer.Option, rich_help_panel="Arms")
steering_option = partial(typer.Option, rich_help_panel="Steering")
record_option = partial(typer.Option, rich_help_panel="Verdict and records")
switch = partial(typer.Option, rich_help_panel="Switches")

Arms = Annotated[
    list[str] | None, arm_option("--arm", metavar="NAME", help="An arm to add. Repeatable.")
]
Priors = Annotated[
    list[str] | None,
    arm_option("--prior", metavar="ARM=ALPHA,BETA", help="An arm's Beta prior. Repeatable."),
]
Payloads = Annotated[
    list[str] | None,
    arm_option("--payload", metavar="ARM=JSON", help="Returned with the arm. Repeatable."),
]
Imported = Annotated[
    list[str] | None,
    arm_option(
        "--imported", metavar="ARM=SUCCESSES,FAILURES", help="Counts from another tool. Repeatable."
    ),
]
Pause = Annotated[
    list[str] | None,
    arm_option("--pause", metavar="ARM", help="Stop serving an arm. Repeatable."),
]
Policy = Annotated[
    str | None,
    steering_option(
        "--policy", metavar="POLICY", help="As in ucb1, or epsilon_greedy:epsilon=0.2."
    ),
]
WarmStart = Annotated[
    bool | None,
    switch("--warm-start/--no-warm-start", help="Issue every arm once, in order, first."),
]
StickySeconds = Annotated[int | None, steering_option(help="How long a unit keeps its decision.")]
MinShare = Annotated[
    float | None, steering_option(help="The least probability that the policy gives an arm.")
]
Holdout = Annotated[float | None, steering_option(help="The share of decisions drawn uniformly.")]
Pinned = Annotated[str | None, steering_option(metavar="ARM", help="Serve only this arm.")]
HalfLifeSeconds = Annotated[
    float | None, steering_option(help="How long evidence takes to lose half its weight.")
]
Confidence = Annotated[
    float | None, record_option(help="Of the verdict and of the lift's interval, as in 0.95.")
]
Margin = Annotated[
    float | None, record_option(help="The relative gap within which arms are equivalent.")
]
LogSize = Annotated[int | None, record_option(help="The decisions that the log keeps.")]
HistorySize = Annotated[int | None, record_option(help="The points that the history keeps.")]
PublicObserve = Annotated[
    bool | None,
    switch("--public-observe/--no-public-observe", help="An observe by decision id needs no key."),
]
DeleteAfterIdleSeconds = Annotated[
    int | None, steering_option(help="Delete the experiment once it is idle for this long.")
]
Body = Annotated[
    str | None,
    typer.Option(
        "--body",
        metavar="JSON|@FILE",
        help="The request's JSON, or @FILE, or @- for standard input. Other flags override it.",
    ),
]

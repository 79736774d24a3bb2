"""The flags that `create` and `update` share. A setting's flag is named after its field."""

from typing import Annotated

import typer

Arms = Annotated[
    list[str] | None, typer.Option("--arm", metavar="NAME", help="An arm to add. Repeatable.")
]
Priors = Annotated[
    list[str] | None,
    typer.Option("--prior", metavar="ARM=ALPHA,BETA", help="An arm's Beta prior. Repeatable."),
]
Payloads = Annotated[
    list[str] | None,
    typer.Option("--payload", metavar="ARM=JSON", help="Returned with the arm. Repeatable."),
]
Imported = Annotated[
    list[str] | None,
    typer.Option(
        "--imported", metavar="ARM=SUCCESSES,FAILURES", help="Counts from another tool. Repeatable."
    ),
]
Pause = Annotated[
    list[str] | None,
    typer.Option("--pause", metavar="ARM", help="Stop serving an arm. Repeatable."),
]
Policy = Annotated[
    str | None,
    typer.Option("--policy", metavar="POLICY", help="As in ucb1, or epsilon_greedy:epsilon=0.2."),
]
WarmStart = Annotated[
    bool | None,
    typer.Option("--warm-start/--no-warm-start", help="Issue every arm once, in order, first."),
]
StickySeconds = Annotated[int | None, typer.Option(help="How long a unit keeps its decision.")]
MinShare = Annotated[
    float | None, typer.Option(help="The least probability that the policy gives an arm.")
]
Holdout = Annotated[float | None, typer.Option(help="The share of decisions drawn uniformly.")]
Pinned = Annotated[str | None, typer.Option(metavar="ARM", help="Serve only this arm.")]
HalfLifeSeconds = Annotated[
    float | None, typer.Option(help="How long evidence takes to lose half its weight.")
]
PublicObserve = Annotated[
    bool | None,
    typer.Option(
        "--public-observe/--no-public-observe", help="An observe by decision id needs no key."
    ),
]
DeleteAfterIdleSeconds = Annotated[
    int | None, typer.Option(help="Delete the experiment once it is idle for this long.")
]
Body = Annotated[
    str | None,
    typer.Option(
        "--body",
        metavar="JSON|@FILE",
        help="The request's JSON, or @FILE, or @- for standard input. Other flags override it.",
    ),
]

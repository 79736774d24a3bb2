"""`banditd show`."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.context_views import render_explanation, render_segments
from banditd.feature_flags import context_of
from banditd.state import render_state
from banditd.terminal import BAD_INPUT, console, fail, print_json, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from banditd_client import Client

REFRESH_SECONDS = 1.0

View = tuple[object, Callable[[], "RenderableType"]]  # the agent's answer, and how to draw it


def show(
    name: Name,
    watch: Annotated[bool, typer.Option("--watch", help="Refresh until Ctrl-C.")] = False,
    segments: Annotated[
        str | None,
        typer.Option(metavar="FEATURE", help="Show who got which arm, by this feature."),
    ] = None,
    explain: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE=VALUE", help="Compare the arms for a context. Repeatable."),
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Show an experiment's counts, posteriors, verdict and lift."""
    if watch and as_json:
        fail("--json prints one document, so it cannot go with --watch", BAD_INPUT)
    if explain and segments is not None:
        fail("give --segments or --explain, not both", BAD_INPUT)
    with connect(url, key) as client:
        look = partial(_view, client, name, segments, explain)
        if watch:
            with suppress(KeyboardInterrupt):
                follow(look)
        elif as_json:
            print_json(look()[0])
        else:
            _, draw = look()
            console().print(draw())


def _view(client: "Client", name: str, by: str | None, explain: list[str] | None) -> View:
    state = client.get_experiment(name)
    if by is None and not explain:
        return state, partial(render_state, state)
    if not (declared := state.get("context")):
        fail(f"{name} has no features; they are declared with `create --feature`", BAD_INPUT)
    if by is not None:
        segments = client.get_segments(name, by)
        return {"segments": segments}, partial(render_segments, state, by, segments)
    arms = client.explain(name, context_of(explain or [], declared))
    return {"arms": arms}, partial(render_explanation, state, arms)


def follow(look: Callable[[], View]) -> None:
    """Redraw in place on a terminal; into a pipe, print each new answer. Outlasts an outage."""
    from rich.console import Group
    from rich.live import Live

    from banditd_client import NoAnswer, Overloaded, StoreUnavailable, Unreachable

    output = console()
    (answer, draw), outage, shown = look(), "", None
    with Live(console=output, auto_refresh=False) as live:
        while True:
            if (answer, outage) != shown:
                view = Group(draw(), outage)
                if output.is_interactive:
                    live.update(view, refresh=True)
                else:
                    output.print(view)
                shown = (answer, outage)
            time.sleep(REFRESH_SECONDS)
            try:
                (answer, draw), outage = look(), ""
            except (Unreachable, NoAnswer, StoreUnavailable, Overloaded) as error:
                outage = printable(f"Out of date: {error}")

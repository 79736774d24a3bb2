"""`banditd show`."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.state import print_state, render_state
from banditd.terminal import BAD_INPUT, console, fail, printable

if TYPE_CHECKING:
    from banditd_client import Client

REFRESH_SECONDS = 1.0


def show(
    name: Name,
    watch: Annotated[bool, typer.Option("--watch", help="Refresh until Ctrl-C.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Show an experiment's counts, posteriors, verdict and lift."""
    if watch and as_json:
        fail("--json prints one document, so it cannot go with --watch", BAD_INPUT)
    with connect(url, key) as client:
        if watch:
            with suppress(KeyboardInterrupt):
                follow(client, name)
        else:
            print_state(client.get_experiment(name), as_json)


def follow(client: "Client", name: str) -> None:
    """Redraw in place on a terminal; into a pipe, print each new state. Outlasts an outage."""
    from rich.console import Group
    from rich.live import Live

    from banditd_client import NoAnswer, Overloaded, StoreUnavailable, Unreachable

    output = console()
    state, outage, shown = client.get_experiment(name), "", None
    with Live(console=output, auto_refresh=False) as live:
        while True:
            if (state, outage) != shown:
                view = Group(render_state(state), outage)
                if output.is_interactive:
                    live.update(view, refresh=True)
                else:
                    output.print(view)
                shown = (state, outage)
            time.sleep(REFRESH_SECONDS)
            try:
                state, outage = client.get_experiment(name), ""
            except (Unreachable, NoAnswer, StoreUnavailable, Overloaded) as error:
                outage = printable(f"Out of date: {error}")

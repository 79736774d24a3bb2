"""`banditd demo`: a throwaway agent with made-up visitors, to watch it learn."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

import typer

from banditd.terminal import BAD_INPUT, fail


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    seconds: Annotated[
        float, typer.Option(min=0, show_default="until Ctrl-C", help="Stop after this long.")
    ] = math.inf,
) -> None:
    """Serve a few experiments under simulated traffic. Nothing is kept."""
    if math.isnan(seconds):
        fail("--seconds: give a number", BAD_INPUT)
    with suppress(KeyboardInterrupt):
        _run(port, seconds)


def _run(port: int, seconds: float) -> None:
    from banditd.temporary import temporary_agent
    from banditd_client import BanditdError, Client
    from simulator.replay import newsroom
    from simulator.replay.traffic import AUDIENCES, Traffic

    with temporary_agent(port) as url, Client(url, timeout=30) as client:
        try:
            traffic, front_page = Traffic(client), newsroom.Newsroom(client)
            lines = [f"The dashboard is at {url}/", ""]
            for audience in AUDIENCES:
                lines += [f"{audience.experiment}: {audience.story}"]
                lines += [f"  true rates: {_rates(audience.means)}"]
                if audience.reversed_for:
                    name, value = audience.reversed_for
                    rates = _rates(audience.means_for({name: value}))
                    lines.append(f"  but where {name} is {value}: {rates}")
                if earnings := audience.earnings():
                    amounts = ", ".join(f"{arm} {mean:.2f}" for arm, mean in earnings.items())
                    lines.append(f"  true amounts per visitor: {amounts}")
                for guardrail, rates_of_harm in audience.harms.items():
                    lines.append(f"  true rates of {guardrail}: {_rates(rates_of_harm)}")
            lines += [
                f"{newsroom.EXPERIMENT}: {newsroom.STORY}",
                f"  true rates at the top, by topic: {_rates(newsroom.TOPICS)}",
                f"  true exposure: {', '.join(f'{each:g}' for each in newsroom.EXPOSURE)}",
            ]
            typer.echo("\n".join([*lines, "", "Ctrl-C stops the demo and removes its data."]))
            traffic.run(seconds, front_page.tick)
        except BanditdError as error:
            fail(f"the demo's agent failed: {error}")


def _rates(means: Mapping[str, float]) -> str:
    return ", ".join(f"{arm} {mean:.1%}" for arm, mean in means.items())

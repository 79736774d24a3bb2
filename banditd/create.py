"""`banditd create`."""

from typing import Annotated

import typer

from banditd import settings
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.state import print_state
from banditd.terminal import BAD_INPUT, fail


def create(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Its name.")] = None,
    arms: settings.Arms = None,
    priors: settings.Priors = None,
    payloads: settings.Payloads = None,
    policy: settings.Policy = None,
    window_seconds: Annotated[
        int | None, typer.Option(help="How long a decision accepts its reward.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Makes the choices repeatable.")] = None,
    warm_start: settings.WarmStart = None,
    body: settings.Body = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Create an experiment."""
    fields = settings.request_body(
        body,
        name=name,
        policy=policy,
        window_seconds=window_seconds,
        seed=seed,
        warm_start=warm_start,
    )
    settings.add_arms(fields, arms, priors, payloads)
    if "name" not in fields or "arms" not in fields:
        fail("give a name and arms, as in: banditd create headline --arm a --arm b", BAD_INPUT)
    with connect(url, key) as client:
        print_state(client.create_experiment(**fields), as_json)

"""`banditd create`."""

from typing import Annotated

import typer

from banditd import request_body
from banditd import setting_flags as flags
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.state import print_state
from banditd.terminal import BAD_INPUT, fail


def create(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Its name.")] = None,
    arms: flags.Arms = None,
    priors: flags.Priors = None,
    payloads: flags.Payloads = None,
    imported: flags.Imported = None,
    pause: flags.Pause = None,
    policy: flags.Policy = None,
    feedback: Annotated[
        str | None,
        typer.Option(
            metavar="explicit|successes_only", help="Whether 0s are reported, or silence is a 0."
        ),
    ] = None,
    window_seconds: Annotated[
        int | None, typer.Option(help="How long a decision accepts its reward.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Makes the choices repeatable.")] = None,
    warm_start: flags.WarmStart = None,
    sticky_seconds: flags.StickySeconds = None,
    min_share: flags.MinShare = None,
    holdout: flags.Holdout = None,
    pinned: flags.Pinned = None,
    half_life_seconds: flags.HalfLifeSeconds = None,
    confidence: flags.Confidence = None,
    margin: flags.Margin = None,
    log_size: flags.LogSize = None,
    history_size: flags.HistorySize = None,
    public_observe: flags.PublicObserve = None,
    delete_after_idle_seconds: flags.DeleteAfterIdleSeconds = None,
    body: flags.Body = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Create an experiment."""
    fields = request_body.request_body(
        body,
        name=name,
        policy=policy,
        feedback=feedback,
        window_seconds=window_seconds,
        seed=seed,
        warm_start=warm_start,
        sticky_seconds=sticky_seconds,
        min_share=min_share,
        holdout=holdout,
        pinned=pinned,
        half_life_seconds=half_life_seconds,
        confidence=confidence,
        margin=margin,
        log_size=log_size,
        history_size=history_size,
        public_observe=public_observe,
        delete_after_idle_seconds=delete_after_idle_seconds,
    )
    arm_changes = request_body.ArmChanges(fields, arms)
    arm_changes.describe(priors, payloads, imported)
    for arm in pause or []:
        arm_changes.set("--pause", arm, "active", False)
    if "name" not in fields or "arms" not in fields:
        fail("give a name and arms, as in: banditd create headline --arm a --arm b", BAD_INPUT)
    with connect(url, key) as client:
        print_state(client.create_experiment(**fields), as_json)

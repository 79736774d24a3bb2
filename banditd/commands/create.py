"""`banditd create`."""

from typing import Annotated, Any

import typer

from agent.model.settings import SETTINGS
from banditd import feature_flags, guardrail_flags, request_body
from banditd import setting_flags as flags
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.state import print_state
from banditd.terminal import BAD_INPUT, fail


@flags.for_settings(SETTINGS)
def create(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Its name.")] = None,
    arms: flags.Arms = None,
    priors: flags.Priors = None,
    payloads: flags.Payloads = None,
    imported: flags.Imported = None,
    expiries: flags.Expiries = None,
    pause: flags.Pause = None,
    features: feature_flags.Features = None,
    guardrails: guardrail_flags.Guardrails = None,
    policy: flags.Policy = None,
    tags: flags.Tags = None,
    body: flags.Body = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    """Create an experiment."""
    fields = request_body.from_flags(body, policy, {"name": name, **settings})
    arm_changes = request_body.ArmChanges(fields, arms)
    arm_changes.describe(priors, payloads, imported, expiries)
    for arm in pause or []:
        arm_changes.set("--pause", arm, "active", False)
    if features:
        feature_flags.declare(fields, features)
    if guardrails:
        guardrail_flags.change(fields, guardrails)
    if tags:
        request_body.change_tags(fields, tags)
    if "name" not in fields or "arms" not in fields:
        fail("give a name and arms, as in: banditd create headline --arm a --arm b", BAD_INPUT)
    with connect(url, key) as client:
        print_state(client.create_experiment(**fields), as_json)

"""`banditd update`."""

from functools import cache
from typing import Annotated, Any

import typer

from banditd import feature_flags, guardrail_flags, request_body
from banditd import setting_flags as flags
from banditd.connection import DEFAULT_URL, AsJson, IfMatch, Key, Name, Url, connect
from banditd.state import print_state
from banditd.terminal import BAD_INPUT, fail


@flags.for_settings(request_body.CHANGEABLE)
def update(
    name: Name,
    arms: flags.Arms = None,
    priors: flags.Priors = None,
    payloads: flags.Payloads = None,
    imported: flags.Imported = None,
    expiries: flags.Expiries = None,
    pause: flags.Pause = None,
    resume: Annotated[
        list[str] | None,
        flags.arm_option(metavar="ARM", help="Serve a paused arm again. Repeatable."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        flags.arm_option(metavar="ARM", help="Remove an arm and its counts for good. Repeatable."),
    ] = None,
    features: feature_flags.Features = None,
    guardrails: guardrail_flags.Guardrails = None,
    policy: flags.Policy = None,
    tags: flags.Tags = None,
    clear: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING|ARM=FIELD",
            help="Put a setting back to its default: finished reopens, and NAME=guardrail "
            "or NAME=tag removes one of those. Repeatable.",
        ),
    ] = None,
    body: flags.Body = None,
    if_match: IfMatch = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    """Change an experiment and keep its counts."""
    changes = request_body.from_flags(body, policy, settings)
    with connect(url, key) as client:
        current = cache(lambda: client.get_experiment(name))
        existing = cache(lambda: [arm["name"] for arm in current()["arms"]])
        arm_changes = request_body.ArmChanges(changes, arms, existing)
        arm_changes.describe(priors, payloads, imported, expiries)
        for arm in pause or []:
            arm_changes.set("--pause", arm, "active", False)
        for arm in resume or []:
            arm_changes.set("--resume", arm, "active", True)
        if features:
            feature_flags.declare(changes, features)
        removed, cleared = request_body.removals(clear or [], "guardrail")
        if guardrails or removed:
            # The API replaces the list whole. An older agent has none, and will refuse the field.
            changes.setdefault("guardrails", current().get("guardrails"))
            guardrail_flags.change(changes, guardrails or [], removed)
        removed, cleared = request_body.removals(cleared, "tag")
        if tags or removed:
            changes.setdefault("tags", current().get("tags"))
            request_body.change_tags(changes, tags or [], removed)
        for text in cleared:
            request_body.clear(changes, arm_changes, text)
        for arm in dict.fromkeys(remove or []):
            arm_changes.remove(arm)
        if not changes:
            fail("nothing to change; see banditd update --help", BAD_INPUT)
        if if_match is None and current.cache_info().currsize:  # the changes rest on what was read
            if_match = current().get("etag")
        print_state(client.update_experiment(name, if_match=if_match, **changes), as_json)

"""`banditd export`."""

import sys
from typing import Annotated

import typer

from banditd.connection import DEFAULT_URL, Key, Output, Url, connect
from banditd.terminal import FAILED, fail, notify
from banditd.unreadable import listing


def export(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="By default, all of them.")
    ] = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write experiments' settings as YAML, for `banditd apply`."""
    from banditd.experiment_file import fields_of, settings_in, written
    from banditd_client import UnknownExperiment

    experiments = []
    with connect(url, key) as client:
        listed, unreadable = ([], []) if names else listing(client, "")
        for name in sorted(set(names or [each["name"] for each in listed])):
            try:
                experiments.append(fields_of(settings_in(client.get_experiment(name))))
            except UnknownExperiment:
                if names:  # or else it was deleted a moment ago
                    raise
            except ValueError as error:
                fail(f"{name}: {error}")
    data = written(experiments)
    if output is None:
        sys.stdout.buffer.write(data)
    else:
        try:
            output.write_bytes(data)
        except OSError as error:
            fail(f"cannot write {output}: {error.strerror}")
    for each in unreadable:
        notify(f"left out: {each['message']} ({each['code']})")
    if unreadable:
        raise typer.Exit(FAILED)

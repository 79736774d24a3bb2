"""`banditd events`."""

from typing import Annotated

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.terminal import console, print_json, table

CHAT_ESCAPE = "\u200b"  # the agent puts it wherever a chat channel would see a mention or a link


def events(
    name: Name,
    cursor: Annotated[
        str | None, typer.Option(metavar="ID", help="Only those after the event with this id.")
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """List what has happened to an experiment, oldest first."""
    with connect(url, key) as client:
        found = client.events(name, cursor=cursor)
    if as_json:
        print_json({"events": found})
    elif found:
        rows = (
            [
                f"{each['time'][:19]}Z",
                each["actor"],
                each["text"].removeprefix(f"{name}: ").replace(CHAT_ESCAPE, ""),
            ]
            for each in found
        )
        console().print(table(["time", "by", "event"], rows, text_columns=3))
    else:
        print("No events.")

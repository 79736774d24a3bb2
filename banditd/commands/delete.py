"""`banditd delete`."""

from banditd.connection import DEFAULT_URL, AsJson, IfMatch, Key, Name, Url, connect
from banditd.terminal import print_json, printable


def delete(
    name: Name,
    if_match: IfMatch = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Delete an experiment and all its counts."""
    with connect(url, key) as client:
        client.delete_experiment(name, if_match=if_match)
    if as_json:
        print_json({"deleted": name})
    else:
        print(f"Deleted {printable(name)}.")

"""`banditd delete`."""

from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.terminal import print_json, printable


def delete(name: Name, url: Url = DEFAULT_URL, key: Key = None, as_json: AsJson = False) -> None:
    """Delete an experiment and all its counts."""
    with connect(url, key) as client:
        client.delete_experiment(name)
    if as_json:
        print_json({"deleted": name})
    else:
        print(f"Deleted {printable(name)}.")

"""`banditd erase`."""

from typing import Annotated

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import notify, print_json, printable


def erase(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's id.")],
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Remove a unit's id and context from every experiment. Counts stay."""
    from banditd_client import NoAnswer, Overloaded, StoreUnavailable

    with connect(url, key) as client:
        try:
            names = client.erase_unit(unit)
        except (NoAnswer, Overloaded, StoreUnavailable):
            notify("the unit may be erased only in part; run this again to finish")
            raise
    if as_json:
        print_json({"experiments": names})
    elif names:
        print(printable(f"Erased it from {', '.join(names)}."))
    else:
        print("No experiment has anything of that unit.")

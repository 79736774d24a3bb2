"""What `backup` and `restore` share: picking experiments, and the agent's routes for them."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlencode

import typer

from banditd.terminal import fail

if TYPE_CHECKING:
    from banditd_client import Client

Only = Annotated[
    list[str] | None,
    typer.Option("--experiment", metavar="NAME", help="Only this experiment. Repeatable."),
]
Prefixes = Annotated[
    list[str] | None,
    typer.Option("--prefix", help="Only names that start with this. Repeatable."),
]


def picked(
    names: Iterable[str], only: list[str] | None, prefixes: list[str] | None, place: str
) -> list[str]:
    """All that any option matches. One that matches nothing is more likely a slip than a wish."""
    names, wanted, starts = list(names), set(only or ()), tuple(prefixes or ())
    if missing := wanted.difference(names):
        fail(f"{place} has no experiment '{min(missing)}'")
    for start in starts:
        if not any(name.startswith(start) for name in names):
            fail(f"{place} has no experiment whose name starts with '{start}'")
    return [n for n in names if not (wanted or starts) or n in wanted or n.startswith(starts)]


def counted(names: list[str]) -> str:
    return f"{len(names):,} experiment{'' if len(names) == 1 else 's'}"


def non_empty(**lists: list[Any]) -> dict[str, Any]:
    return {field: entries for field, entries in lists.items() if entries}


def pages(client: "Client", path: str) -> Iterator[Any]:
    query = ""
    while True:
        page = client._backup("GET", path + query)
        yield page
        if not page["next_cursor"]:
            return
        query = "?" + urlencode({"cursor": page["next_cursor"]})


def stored_names(client: "Client") -> list[str]:
    return [name for page in pages(client, "") for name in page["names"]]


@contextmanager
def transfer(client: "Client", name: str, kind: str) -> Iterator[str]:
    """The path of a new transfer. If its keys cannot be freed afterwards, they expire."""
    from banditd_client import BanditdError

    path = f"/{name}/{kind}/{secrets.token_hex(16)}"
    try:
        yield path
    finally:
        with suppress(BanditdError):
            client._backup("DELETE", path)

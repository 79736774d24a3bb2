"""`banditd restore`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from banditd.backup_file import BadBackup, Entry, entries, names_in
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import BAD_INPUT, fail, notify, print_json
from banditd.transfer import Only, Prefixes, counted, picked, stored_names, transfer

if TYPE_CHECKING:
    from banditd_client import Client

MOST_NAMED = 5


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `banditd backup`.")],
    only: Only = None,
    prefixes: Prefixes = None,
    skip_existing: Annotated[
        bool, typer.Option("--skip-existing", help="Leave out the names that the agent has.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Put a backup's experiments into a running agent. Nothing is ever overwritten."""
    try:
        if file.exists() and not file.is_file():
            raise BadBackup("is not a plain file, and a backup must be read twice")
        with file.open("rb") as source, connect(url, key) as client:
            names = picked(names_in(source), only, prefixes, str(file))
            taken = set(stored_names(client)).intersection(names)
            if taken and not skip_existing:
                some = ", ".join(sorted(taken)[:MOST_NAMED]) + ", ..." * (len(taken) > MOST_NAMED)
                fail(
                    f"the agent already has {some}, so nothing was restored; "
                    "delete what you want replaced, or add --skip-existing"
                )
            restored = _restore(client, source, set(names) - taken)
    except BadBackup as error:
        fail(f"{file} {error}", BAD_INPUT)
    except OSError as error:
        fail(f"cannot read {file}: {error.strerror}", BAD_INPUT)
    if as_json:
        print_json({"restored": restored, "skipped": sorted(taken)})
    else:
        print(f"Restored {counted(restored)}" + (f"; skipped {len(taken):,}." if taken else "."))


def _restore(client: "Client", source: BinaryIO, names: set[str]) -> list[str]:
    restored: list[str] = []
    try:
        for name, group in _experiments(source):
            if name in names:
                head = {field: value for field, value in next(group).items() if field != "name"}
                with transfer(client, name, "stages") as path:
                    client._backup("PUT", path, head)
                    for page in group:
                        client._backup("POST", path, page)
                    client._backup("POST", f"{path}/publish")
                restored.append(name)
    except BaseException:
        if restored:
            notify(f"stopped after {counted(restored)}; --skip-existing goes on with the rest")
        raise
    return restored


def _experiments(source: BinaryIO) -> Iterator[tuple[str, Iterator[Entry]]]:
    name = ""

    def owner(entry: Entry) -> str:
        nonlocal name
        name = str(entry.get("name", name))
        return name

    return groupby(entries(source), owner)

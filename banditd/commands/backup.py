"""`banditd backup`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.backup_file import Entry, may_replace, writing
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import BAD_INPUT, fail, notify, print_json, printable
from banditd.transfer import Only, Prefixes, counted, pages, picked, stored_names, transfer

if TYPE_CHECKING:
    from banditd_client import Client


EMPTY_BYTES = 100  # a backup of nothing is shorter


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write or replace.")],
    only: Only = None,
    prefixes: Prefixes = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Save a running agent's experiments to a file."""
    with connect(url, key) as client:
        names = picked(stored_names(client), only, prefixes, "the agent")
        try:
            if file.exists() and not file.is_file():
                fail(f"{file} is not a plain file; name one", BAD_INPUT)
            if file.exists() and not may_replace(file):
                fail(f"{file} exists and is not a backup; name another file", BAD_INPUT)
            with writing(file) as write:
                saved = [name for name in names if _save(client, name, write)]
                if not saved and file.exists() and file.stat().st_size > EMPTY_BYTES:
                    fail(f"the agent has no experiments, so {file} was kept; check --url")
            size = file.stat().st_size
        except OSError as error:
            fail(f"cannot write {file}: {error.strerror}", BAD_INPUT)
    if as_json:
        print_json({"file": str(file), "bytes": size, "experiments": saved})
    else:
        print(f"Saved {counted(saved)} to {printable(str(file))} ({size:,} bytes).")


def _save(client: "Client", name: str, write: Callable[[Entry], None]) -> bool:
    from banditd_client import UnknownExperiment

    with transfer(client, name, "copies") as path:
        try:
            head = client._backup("PUT", path)
        except UnknownExperiment:
            notify(f"'{name}' was deleted meanwhile, and is left out")
            return False
        write({"name": name, **head})
        items: Counter[tuple[str, int]] = Counter()
        for page in pages(client, path):
            write({"pieces": page["pieces"]})
            for piece in page["pieces"]:
                items[piece["key"], piece["size"]] += len(piece["items"])
    # A scan that a failover moves to another server can skip or repeat entries.
    if len(items) != head["keys"] or any(n not in (of, 2 * of) for (_, of), n in items.items()):
        fail(f"the store changed servers while '{name}' was being read; run the backup again")
    return True

"""`banditd backup`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.backup_file import BadBackup, Entry, experiments, may_replace, writing
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import BAD_INPUT, FAILED, fail, notify, print_json, printable
from banditd.transfer import (
    Only,
    Prefixes,
    counted,
    non_empty,
    pages,
    picked,
    stored_names,
    transfer,
)
from banditd.unreadable import Unreadable, affects_only, unreadable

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
                saved, failed = _save_all(client, names, write)
                if not saved and file.exists() and file.stat().st_size > EMPTY_BYTES:
                    if failed:
                        fail(f"no experiment could be saved, so {file} was kept")
                    fail(f"the agent has no experiments, so {file} was kept; check --url")
                kept = _keep_earlier(file, {each["name"] for each in failed}, write)
            size = file.stat().st_size
        except OSError as error:
            fail(f"cannot write {file}: {error.strerror}", BAD_INPUT)
    for name in kept:
        notify(f"{file} keeps its earlier copy of '{name}'")
    if as_json:
        written = {"file": str(file), "bytes": size, "experiments": saved}
        print_json(written | non_empty(failed=failed, kept=kept))
    else:
        summary = f"Saved {counted(saved)} to {printable(str(file))} ({size:,} bytes)"
        print(summary + (f"; could not save {len(failed):,}." if failed else "."))
    if failed:
        raise typer.Exit(FAILED)


def _save_all(
    client: "Client", names: list[str], write: Callable[[Entry], None]
) -> tuple[list[str], list[Unreadable]]:
    from banditd_client import ApiError, UnknownExperiment

    saved, failed = [], []
    for name in names:
        with transfer(client, name, "copies") as path:
            try:
                head = client._backup("PUT", path)
            except UnknownExperiment:
                notify(f"'{name}' was deleted meanwhile, and is left out")
            except ApiError as error:
                if not affects_only(name, error):
                    raise
                notify(f"not saved: {error}")
                failed.append(unreadable(name, error))
            else:
                write({"name": name, **head})
                _save_pieces(client, name, path, head["keys"], write)
                saved.append(name)
    return saved, failed


def _save_pieces(
    client: "Client", name: str, path: str, keys: int, write: Callable[[Entry], None]
) -> None:
    items: Counter[tuple[str, int]] = Counter()
    for page in pages(client, path):
        write({"pieces": page["pieces"]})
        for piece in page["pieces"]:
            items[piece["key"], piece["size"]] += len(piece["items"])
    # A scan that a failover moves to another server can skip or repeat entries.
    if len(items) != keys or any(n not in (of, 2 * of) for (_, of), n in items.items()):
        fail(f"the store changed servers while '{name}' was being read; run the backup again")


def _keep_earlier(file: Path, names: set[str], write: Callable[[Entry], None]) -> list[str]:
    """Carry these over from the file about to be replaced, which may hold their last good copy."""
    if not (names and file.exists() and file.stat().st_size):
        return []
    kept = []
    try:
        with file.open("rb") as earlier:
            for name, entries in experiments(earlier):
                if name in names:
                    for entry in entries:
                        write(entry)
                    kept.append(name)
    except BadBackup as error:
        fail(
            f"nothing was saved: {file} may hold the last copy of '{min(names)}', but it {error}; "
            "move it away, or name another file"
        )
    return kept

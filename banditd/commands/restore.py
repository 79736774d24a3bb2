"""`banditd restore`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from banditd.backup_file import LONGEST_LINE, BadBackup, Entry, experiments, names_in
from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import BAD_INPUT, FAILED, fail, notify, print_json
from banditd.transfer import Only, Prefixes, counted, non_empty, picked, stored_names, transfer
from banditd.unreadable import Unreadable, listing, unreadable

if TYPE_CHECKING:
    from banditd_client import Client

MOST_NAMED = 5
PROXY_LIMIT = (
    "a proxy in front of the agent refused a request as too large (HTTP 413); raise its limit, "
    f"in nginx with `client_max_body_size {LONGEST_LINE >> 20}m`, then add --skip-existing"
)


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
            restored, failed = _restore(client, source, set(names) - taken)
            unusable = _unreadable_among(client, taken)
    except BadBackup as error:
        fail(f"{file} {error}", BAD_INPUT)
    except OSError as error:
        fail(f"cannot read {file}: {error.strerror}", BAD_INPUT)
    for each in unusable:
        notify(f"skipped, but {each['message']} ({each['code']})")
    if as_json:
        done = {"restored": restored, "skipped": sorted(taken)}
        print_json(done | non_empty(failed=failed, unreadable=unusable))
    else:
        skipped = f"; skipped {len(taken):,}" if taken else ""
        refused = f"; could not restore {len(failed):,}" if failed else ""
        print(f"Restored {counted(restored)}{skipped}{refused}.")
    if failed:
        raise typer.Exit(FAILED)


def _restore(
    client: "Client", source: BinaryIO, names: set[str]
) -> tuple[list[str], list[Unreadable]]:
    from banditd_client import InvalidRequest, TooLarge

    restored, failed = [], []
    try:
        for name, entries in experiments(source):
            if name not in names:
                continue
            try:
                _send(client, name, entries)
            except (InvalidRequest, TooLarge) as error:
                refusal = f"'{name}' cannot be restored: "
                notify(refusal + error.message.removeprefix(refusal))
                failed.append(unreadable(name, error))
            else:
                restored.append(name)
    except BaseException:
        if restored:
            notify(f"stopped after {counted(restored)}; --skip-existing goes on with the rest")
        raise
    return restored, failed


def _send(client: "Client", name: str, entries: Iterator[Entry]) -> None:
    from banditd_client import TooLarge, UnexpectedAnswer

    head = {field: value for field, value in next(entries).items() if field != "name"}
    try:
        with transfer(client, name, "stages") as path:
            client._backup("PUT", path, head)
            for page in entries:
                client._backup("POST", path, page)
            client._backup("POST", f"{path}/publish")
    except UnexpectedAnswer as error:
        if "(HTTP 413)" in str(error):
            raise TooLarge("too_large", PROXY_LIMIT, 413) from error
        raise


def _unreadable_among(client: "Client", names: set[str]) -> list[Unreadable]:
    if not names:
        return []
    _, found = listing(client, "")
    return [each for each in found if each["name"] in names]

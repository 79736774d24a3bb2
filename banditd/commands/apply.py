"""`banditd apply`."""

import sys
import time
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.terminal import BAD_INPUT, fail, notify, print_json, printable

if TYPE_CHECKING:
    from banditd.difference import Difference
    from banditd.experiment_file import Entry
    from banditd.yaml_file import Mistake
    from banditd_client import Client

MOST_MISTAKES = 20


def apply(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="As `export` writes it, or - for standard input.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the file and show the difference, no more.")
    ] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Create or change experiments to match a file. It keeps all counts, and deletes nothing."""
    from banditd_client import BanditdError

    entries, out = _entries(file), sys.stderr if as_json else sys.stdout
    outcomes: dict[str, list[str]] = {"created": [], "changed": [], "unchanged": []}
    with connect(url, key) as client:
        for each in _differences(client, file, entries):
            try:
                if each.request and not dry_run:
                    _make(client, each)
            except BanditdError:
                done = len(outcomes["created"]) + len(outcomes["changed"])
                notify(f"stopped at '{each.name}', with {done:,} applied; it is safe to run again")
                raise
            outcome = "created" if each.is_new else "changed" if each.request else "unchanged"
            outcomes[outcome].append(each.name)
            _show(each, f"would be {outcome}" if dry_run and each.request else outcome, out)
    tally = ", ".join(f"{len(names):,} {outcome}" for outcome, names in outcomes.items())
    print(f"A dry run, which would leave {tally}." if dry_run else f"{tally}.", file=out)
    print("Experiments and arms that the file leaves out are never deleted.", file=out)
    if as_json:
        print_json(outcomes)


def _entries(file: Path) -> list["Entry"]:
    from banditd.experiment_file import read
    from banditd.yaml_file import MOST_BYTES, Mistake

    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except OSError as error:
        fail(f"cannot read {file}: {error.strerror}", BAD_INPUT)
    if len(data) > MOST_BYTES:
        fail(f"{file} is over {MOST_BYTES // 2**20} MiB; split it", BAD_INPUT)
    try:
        return read(data)
    except Mistake as mistake:
        _refuse(file, [mistake])


def _differences(client: "Client", file: Path, entries: list["Entry"]) -> list["Difference"]:
    """Of every entry, before any is applied."""
    from banditd.difference import difference
    from banditd.yaml_file import Mistake
    from banditd_client import UnknownExperiment

    found, mistakes = [], []
    for entry in entries:
        name = entry.fields["name"]
        try:
            state = client.get_experiment(name[:100])  # no name is so long, as the check will say
        except UnknownExperiment:
            state = None
        removed = cache(partial(_removed_arms, client, name))
        try:
            found.append(difference(entry, state, removed, round(1000 * time.time())))
        except Mistake as mistake:
            mistakes.append(mistake)
    if mistakes:
        _refuse(file, mistakes)
    return found


def _removed_arms(client: "Client", name: str) -> set[str]:
    """As far back as its events go."""
    changes = [event["detail"] for event in client.events(name) if event["type"] == "changed"]
    return {arm for detail in changes for arm in detail.get("arms", {}).get("removed", ())}


def _make(client: "Client", difference: "Difference") -> None:
    if difference.is_new:
        client.create_experiment(**difference.request)
    else:
        client.update_experiment(difference.name, if_match=difference.etag, **difference.request)


def _show(difference: "Difference", outcome: str, out: TextIO) -> None:
    if difference.request or difference.kept:
        print(f"{difference.name}: {outcome}", file=out)
        for line in [*difference.changes, *(f"= {each}" for each in difference.kept)]:
            print(f"  {printable(line)}", file=out)
        out.flush()


def _refuse(file: Path, mistakes: list["Mistake"]) -> NoReturn:
    for mistake in mistakes[:MOST_MISTAKES]:
        notify(f"{file}, line {mistake.line}: {mistake}")
    if len(mistakes) > MOST_MISTAKES:
        notify(f"and mistakes in {len(mistakes) - MOST_MISTAKES:,} more experiments")
    fail("nothing was changed", BAD_INPUT)

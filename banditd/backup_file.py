"""The backup file: a line that names the version, JSON lines, and a checksum of them all.

A line with a `name` begins an experiment, and the lines of `pieces` after it belong to it.
"""

import hashlib
import json
import os
import re
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

from agent.http.limits import MOST_BODY_BYTES
from agent.model.settings import NAME_PATTERN

VERSION = 1
LONGEST_LINE = MOST_BODY_BYTES  # a line is sent as one body

Entry = dict[str, Any]


class BadBackup(Exception):
    """The message completes a sentence that starts with the file's name."""


@contextmanager
def writing(path: Path) -> Iterator[Callable[[Entry], None]]:
    """Yield a function that adds an entry. The path changes only once all is on disk."""
    path, digest = Path(os.path.realpath(path)), hashlib.sha256()
    descriptor, draft = tempfile.mkstemp(".part", ".banditd-", path.parent)  # mode 0600
    try:
        with os.fdopen(descriptor, "wb") as file:

            def write(text: str) -> None:
                line = text.encode() + b"\n"
                digest.update(line)
                file.write(line)

            write(f"banditd backup {VERSION}")
            yield lambda entry: write(json.dumps(entry, separators=(",", ":")))
            write(f"sha256 {digest.hexdigest()}")
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def may_replace(path: Path) -> bool:
    """Whether a file is empty, as mktemp leaves one, or is itself a backup."""
    with path.open("rb") as file:
        start = file.read(64).removeprefix(BOM_UTF8)
    return not start or start.startswith(b"banditd backup ")


def names_in(file: BinaryIO) -> list[str]:
    """Check the whole file, and list its experiments."""
    names = [entry["name"] for entry in entries(file) if "name" in entry]
    if len(set(names)) < len(names):
        raise BadBackup("is damaged: it holds an experiment twice")
    return names


def experiments(file: BinaryIO) -> Iterator[tuple[str, Iterator[Entry]]]:
    """Each one's name, and its entries."""
    name = ""

    def owner(entry: Entry) -> str:
        nonlocal name
        name = str(entry.get("name", name))
        return name

    return groupby(entries(file), owner)


def entries(file: BinaryIO) -> Iterator[Entry]:
    """From the start. The checksum comes last, so trust none before `names_in` has passed."""
    file.seek(0)
    first = file.readline(64).removeprefix(BOM_UTF8).rstrip()
    if not (header := re.fullmatch(rb"banditd backup ([1-9][0-9]*)", first)):
        raise BadBackup("is not a banditd backup; if it was compressed or re-encoded, undo that")
    if int(header[1]) > VERSION:
        raise BadBackup(f"is a version {int(header[1])} backup, from a newer banditd; upgrade")
    digest, number = hashlib.sha256(first + b"\n"), 1
    while raw := file.readline(LONGEST_LINE):
        line, number = raw.rstrip(), number + 1
        if line.startswith(b"sha256 "):
            if line[7:] != digest.hexdigest().encode():
                raise BadBackup("is damaged: its checksum does not match")
            if any(rest.strip() for rest in iter(lambda: file.read(4096), b"")):
                raise BadBackup("is damaged: there is more after its checksum")
            return
        if not raw.endswith(b"\n") and len(raw) < LONGEST_LINE:
            break
        digest.update(line + b"\n")
        yield _entry(line, number)
    raise BadBackup("is cut short: it ends before its checksum")


def _entry(line: bytes, number: int) -> Entry:
    try:
        entry: Entry = json.loads(line)
    except (ValueError, RecursionError):
        entry = {}
    match entry:
        case {"name": str(name)} if re.fullmatch(NAME_PATTERN, name):
            return entry
        case {"pieces": list()} if number > 2 and len(entry) == 1:
            return entry
    raise BadBackup(f"is damaged at line {number}")

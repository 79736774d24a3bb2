"""Output that appears only once it is whole, so that a stopped run leaves none that looks so."""

import gzip
import io
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from banditd.terminal import BAD_INPUT, fail, writing_to


@contextmanager
def whole_output(path: Path | None, encoding: str) -> Iterator[Callable[[str], object]]:
    """Yield a function that adds text. With no path it goes to standard output."""
    with writing_to(path):
        if path and path.is_dir():
            fail(f"{path} is a folder; name a file", BAD_INPUT)
        is_stream = path is None or (path.exists() and not path.is_file())
        target = None if is_stream else Path(os.path.realpath(path or ""))
        # It has no name, so even a kill leaves nothing behind.
        with (
            tempfile.TemporaryFile(dir=target.parent if target else None) as spool,
            io.TextIOWrapper(spool, encoding, newline="") as text,
        ):
            yield text.write
            text.flush()
            spool.seek(0)
            if target:
                _replace(target, spool)
            elif path:
                with path.open("wb") as stream:
                    shutil.copyfileobj(spool, stream)
            else:
                shutil.copyfileobj(spool, sys.stdout.buffer)
                sys.stdout.buffer.flush()


def _replace(path: Path, content: IO[bytes]) -> None:
    draft = path.with_name(f".banditd-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            if path.suffix == ".gz":
                with gzip.GzipFile(path.name, "wb", fileobj=file) as packed:
                    shutil.copyfileobj(content, packed)
            else:
                shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""Why the agent's own Redis stopped, and whether it could write if it were started again."""

import os
import re
import signal
import tempfile
from pathlib import Path

ROOM_BYTES = 1024 * 1024
TAIL_BYTES = 4096
STAMP = re.compile(r"^\d+:\w .*? [.*#-] ")  # the process id, time and level that start a line


def exit_cause(status: int, log: Path) -> str:
    if status < 0:
        return f"Redis was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"Redis exited with status {status}, and {str(log)!r} ends: {last_line(log)!r}"


def last_line(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            tail = file.read().decode(errors="replace")
    except OSError as error:
        return f"({error.strerror})"
    return STAMP.sub("", tail.strip().rpartition("\n")[2])


def check_room(directory: Path) -> None:
    """Raise the OSError that Redis's next write would meet. A full disk keeps it out of its log."""
    journals = directory.glob("appendonlydir/*.incr.aof")
    end = max((journal.stat().st_size for journal in journals), default=0)
    with tempfile.TemporaryFile(dir=directory) as file:
        file.seek(end)  # a limit on the size of a file applies here
        file.write(os.urandom(ROOM_BYTES))  # zeros would compress
        file.flush()
        os.fsync(file.fileno())

"""The Redis that the agent runs for itself when it is given no URL.

Two file locks guard a data directory, and the kernel frees both however their holders die.
`agent.lock` is held by the agent alone. `redis.lock` is inherited by its Redis and names that
Redis's socket, so whoever has the first and cannot get the second has found this very
directory's Redis, left by a killed agent. No process id is trusted: ids get reused.
"""

import fcntl
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from agent.model.errors import StoreUnusable
from agent.process.redis_failure import check_room, exit_cause, last_line

SOCKET_NAME = "redis.sock"
LONGEST_SOCKET_PARENT = 70  # a socket's whole path must fit in 104 bytes on macOS
AGENT_EXIT_SECONDS = 1
REDIS_EXIT_SECONDS = 30
RESTART_SECONDS = 1
STEADY_SECONDS = 60  # after a run this long, a failure is news even if its cause is not
POLL_SECONDS = 0.02

logger = logging.getLogger("banditd")


def find_redis() -> str | None:
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    return str(Path(program).absolute()) if program else None


def holds_data(directory: Path) -> bool:
    return os.path.lexists(directory / "appendonlydir")


@contextmanager
def local_redis(program: str, directory: Path, *, durable: bool = True) -> Iterator[str]:
    """Run Redis on `directory` for the length of the block, and yield its URL."""
    with ExitStack() as stack:
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            _exclude_other_agents(stack.enter_context((directory / "agent.lock").open("ab")))
            lock = stack.enter_context((directory / "redis.lock").open("a+b", buffering=0))
            _clear_leftovers(lock, directory)
            address = Path(stack.enter_context(_private_directory())) / SOCKET_NAME
            lock.truncate(0)
            lock.write(bytes(address))
            server = _Server(program, directory, address, lock, durable)
            stack.callback(server.stop)
            server.wait_until_loaded()
        except OSError as error:
            raise StoreUnusable(
                f"cannot run Redis in the data directory {str(directory)!r}: {error}"
            ) from error
        yield f"unix://{quote(bytes(address))}"


def _private_directory() -> "tempfile.TemporaryDirectory[str]":
    short = len(tempfile.gettempdirb()) <= LONGEST_SOCKET_PARENT
    return tempfile.TemporaryDirectory(prefix="banditd-", dir=None if short else "/tmp")


def _try_lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _exclude_other_agents(lock: BinaryIO) -> None:
    deadline = time.monotonic() + AGENT_EXIT_SECONDS  # one killed just now may still be dying
    while not _try_lock(lock):
        if time.monotonic() > deadline:
            raise StoreUnusable(
                f"another agent is using the data directory {str(Path(lock.name).parent)!r}: "
                "stop it or choose another --data-dir (agents share state through --redis-url)"
            )
        time.sleep(POLL_SECONDS)


def _clear_leftovers(lock: BinaryIO, directory: Path) -> None:
    """Take `lock`, stopping the Redis that holds it, and remove that Redis's socket."""
    lock.seek(0)
    address = Path(os.fsdecode(lock.read()))
    deadline = time.monotonic() + REDIS_EXIT_SECONDS
    while not _try_lock(lock):
        if time.monotonic() > deadline:
            raise StoreUnusable(
                f"a Redis left by an earlier agent does not answer: stop the process named in "
                f"{str(directory / 'redis.pid')!r} and start again"
            )
        _ask(address, b"SHUTDOWN")
        time.sleep(POLL_SECONDS)
    # A copy of a directory names the socket of the original, which may well be in use.
    with suppress(OSError):
        if address.name == SOCKET_NAME and _ask(address, b"PING") is None:
            address.unlink(missing_ok=True)
            address.parent.rmdir()


def _ask(address: Path, command: bytes) -> bytes | None:
    """The reply, which is empty if there was none, or None if nothing listens."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        if connection.connect_ex(bytes(address)):
            return None
        with suppress(OSError):
            connection.sendall(command + b"\r\n")
            return connection.recv(256)
        return b""


class _Server:
    """A running Redis, started again if it dies before `stop`."""

    def __init__(
        self, program: str, directory: Path, address: Path, lock: BinaryIO, durable: bool
    ) -> None:
        settings = {
            "port": "0",
            "unixsocket": str(address),
            "unixsocketperm": "600",
            "pidfile": "redis.pid",
            "save": "",
            "appendonly": "yes" if durable else "no",
            "appendfsync": "always",
            "aof-load-truncated": "yes",  # a torn last write was never acknowledged
            "maxmemory-policy": "noeviction",
        }
        self._command = [program]
        for name, value in settings.items():
            self._command += [f"--{name}", value]
        self._address = address
        self._lock = lock
        self._log = directory / "redis.log"
        self._stopping = threading.Event()
        self._launching = threading.Lock()
        self._log.write_bytes(b"")
        self._process = self._launch()

    def wait_until_loaded(self) -> None:
        # No deadline: loading takes as long as the data is large.
        slow_at: float | None = time.monotonic() + 2
        while _ask(self._address, b"PING") != b"+PONG\r\n":
            if self._process.poll() is not None:
                raise StoreUnusable(self._why_not_started())
            if slow_at and time.monotonic() > slow_at:
                print("Waiting for Redis to load its data...", file=sys.stderr)
                slow_at = None
            time.sleep(POLL_SECONDS)
        threading.Thread(target=self._keep_running, daemon=True).start()

    def stop(self) -> None:
        with self._launching:
            self._stopping.set()
        self._process.terminate()
        try:
            self._process.wait(REDIS_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()  # safe: every acknowledged write is already on disk
            self._process.wait()

    def _why_not_started(self) -> str:
        check_room(self._log.parent)
        return f"Redis did not start, see {str(self._log)!r}: {last_line(self._log)}"

    def _launch(self) -> "subprocess.Popen[bytes]":
        with self._log.open("ab") as log:
            return subprocess.Popen(
                self._command,
                cwd=self._log.parent,
                env=os.environ | {"LC_ALL": "C"},  # Redis exits on a locale that is not installed
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[self._lock.fileno()],
                start_new_session=True,  # Ctrl-C must reach the workers first
            )

    def _keep_running(self) -> None:
        said = None
        while True:
            started = time.monotonic()
            status = self._process.wait()
            if time.monotonic() - started > STEADY_SECONDS:
                said = None
            cause = exit_cause(status, self._log)
            waited = self._start_again()
            if self._stopping.is_set():
                return
            if waited:
                directory = str(self._log.parent.absolute())
                logger.warning("Redis can run in %r again, and was started.", directory)
            elif cause != said:
                logger.error("%s. It was started again.", cause)
            said = cause

    def _start_again(self) -> bool:
        """True if it had to wait: with no room, Redis would only die again at its next write."""
        directory, waited = self._log.parent, False
        while not self._stopping.wait(RESTART_SECONDS):
            try:
                check_room(directory)
                with self._launching:
                    if not self._stopping.is_set():
                        self._process = self._launch()
                break
            except OSError as error:
                if not waited:
                    logger.error(
                        "Redis has stopped, and cannot run in the data directory %r: %s. "
                        "Requests get 503 until that is put right.",
                        str(directory.absolute()),
                        error,
                    )
                waited = True
        return waited

"""Runs the workers on a listening socket until a signal stops them."""

import errno
import gc
import ipaddress
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.supervisors import Multiprocess

from agent.http import open_files
from agent.http.connection import DRAIN_SECONDS
from agent.http.familiar import FamiliarConnection
from agent.http.meter import Meter, shared_directory
from agent.process import logging as agent_logging
from agent.process.config import Config

if TYPE_CHECKING:
    from starlette.types import ASGIApp

KEEP_ALIVE_SECONDS = 650  # outlasts load balancers' idle timeouts, which reach 600
YOUNG_OBJECTS = 30_000
WORKER_START_SECONDS = 60


class CannotServe(Exception):
    """Its text is one line for the person who started the agent."""


@dataclass(frozen=True)
class Address:
    family: socket.AddressFamily
    ip: str
    port: int

    @classmethod
    def resolve(cls, host: str, port: int) -> "Address":
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise CannotServe(f"--host {host!r} is not an address: {error}") from error
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(family, str(address[0]), port)

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback

    def url(self, port: int) -> str:
        host = f"[{self.ip}]" if self.family == socket.AF_INET6 else self.ip
        return f"http://{host}:{port}"

    def bind(self) -> socket.socket:
        """A worker listens once it is ready. Until then clients are refused, not kept waiting."""
        listener = socket.socket(self.family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((self.ip, self.port))
        except OSError as error:
            listener.close()
            flag = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
            raise CannotServe(
                f"cannot listen on {self.url(self.port)}: {error.strerror}; choose another {flag}"
            ) from error
        return listener


def exit_on_signals() -> None:
    """Make each request to stop unwind the stack, so that what was started gets stopped."""
    signal.signal(signal.SIGINT, _unwind)
    signal.signal(signal.SIGTERM, _unwind)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _unwind(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a second request must not cut the clean-up short
    sys.exit(0)


def run(config: Config, address: Address, workers: int, on_ready: Callable[[str], None]) -> None:
    """Serve until stopped. `on_ready` gets the URL once every worker takes requests."""
    _export(config)
    agent_logging.configure(config)
    open_files.raise_limit()
    with address.bind() as listener:
        ready = partial(on_ready, address.url(listener.getsockname()[1]))
        if workers == 1:
            _OneWorker(_settings(workers, None), ready).run([listener])
        else:
            with shared_directory() as metrics:
                _ManyWorkers(_settings(workers, metrics), listener, ready).run()


def _settings(workers: int, metrics: Path | None) -> uvicorn.Config:
    return uvicorn.Config(
        partial(create_worker, metrics),
        factory=True,
        workers=workers,
        loop="uvloop",
        http=FamiliarConnection,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS + 1,  # each connection has closed itself by then
        timeout_worker_healthcheck=WORKER_START_SECONDS,
    )


def create_worker(metrics: Path | None) -> "ASGIApp":
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_die_with, args=[parent, metrics], daemon=True).start()

    # Neither imports nor requests make many cycles. At the default of 700, both are scanned often.
    gc.set_threshold(YOUNG_OBJECTS)
    from agent.process.app import create_app  # a parent that only supervises has no use for it

    config = Config()
    agent_logging.configure(config)
    app = create_app(config, meter=Meter(metrics), shared=metrics)
    # All that exists by now lives for good. Each full collection would stall requests to scan it.
    gc.collect()
    gc.freeze()
    return app


def _die_with(parent: multiprocessing.process.BaseProcess, metrics: Path | None) -> None:
    # An orphan would keep the port from the next agent. It holds no state, so it need not drain.
    parent.join()
    if metrics:  # a killed parent could not remove it; the other workers try too
        shutil.rmtree(metrics, ignore_errors=True)
    os._exit(1)


def _export(config: Config) -> None:
    """Workers read their configuration from the environment that they inherit."""
    for field, value in config.model_dump().items():
        name = f"BANDITD_{field.upper()}"
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = ",".join(value) if isinstance(value, list) else str(value)


class _OneWorker(uvicorn.Server):
    def __init__(self, settings: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(settings)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()


class _ManyWorkers(Multiprocess):
    def __init__(
        self, settings: uvicorn.Config, listener: socket.socket, on_ready: Callable[[], None]
    ) -> None:
        on_hangup = signal.getsignal(signal.SIGHUP)
        super().__init__(settings, [listener])
        signal.signal(signal.SIGHUP, on_hangup)  # uvicorn would outlive a closed terminal
        self._on_ready = on_ready

    def keep_subprocess_alive(self) -> None:
        # While we hold the worker's end of its pipe, a ping to one that dies waits out the timeout.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()

    def terminate_all(self) -> None:
        # The kernel accepts connections for as long as any process holds the socket.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()

    def init_processes(self) -> None:
        super().init_processes()
        try:
            if all(worker.wait_until_ready(WORKER_START_SECONDS) for worker in self.processes):
                self._on_ready()
            elif not {signal.SIGINT, signal.SIGTERM} & set(self.signal_queue):
                raise CannotServe("a worker did not start")
        except BaseException:
            self.terminate_all()
            self.join_all()
            raise

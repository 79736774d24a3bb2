"""An agent with throwaway data, as a process of its own. Run as a module, this is that process."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from banditd.terminal import FAILED, fail, notify


@contextmanager
def temporary_agent(port: int = 0) -> Iterator[str]:
    """Yield the URL of a new agent, which ends with the block or with this process."""
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("BANDITD_")}
    # Leaving the block closes the child's input, which tells it to stop, and waits for it.
    with subprocess.Popen(
        # -P: the user may have an agent.py right here
        [sys.executable, "-P", "-m", __name__, str(port)],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,  # after Ctrl-C the caller still needs it, to clean up
    ) as child:
        assert child.stdout
        url = child.stdout.readline().strip()
        if not url:
            fail("the temporary agent did not start")  # it has printed the reason
        yield url


def _stop_at_end_of_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _report(url: str) -> None:
    try:
        os.write(sys.stdout.fileno(), f"{url}\n".encode())
    except BrokenPipeError:
        return  # the caller left during the start, so the input has ended too


def _serve(port: int) -> None:
    import asyncio

    from agent.model.errors import StoreUnusable
    from agent.process import server
    from agent.process.config import Config
    from agent.process.local_redis import find_redis, local_redis
    from agent.process.preflight import inspect_store

    server.exit_on_signals()
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    config = Config()
    with ExitStack() as stack:
        try:
            if program := find_redis():
                data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="banditd-")))
                config.redis_url = stack.enter_context(local_redis(program, data, durable=False))
                asyncio.run(inspect_store(config))  # its warnings are for data that is kept
            server.run(config, server.Address.resolve("127.0.0.1", port), 1, _report)
        except (StoreUnusable, server.CannotServe) as error:
            notify(str(error))
            sys.exit(FAILED)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))

"""The one table of outages, for the Python clients and the TypeScript one."""

import asyncio
import contextlib
import json
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import banditd_client
from banditd_client import AsyncClient, BanditdError, Client
from tests import javascript
from tests.clients.faulty_agent import FaultyAgent

TABLE = tomllib.loads(Path(__file__).with_name("outages.toml").read_text())
CALLS = [(kind, *call.popitem()) for kind, calls in TABLE["calls"].items() for call in calls]
PATIENCE = 30  # seconds, where a case is not about the deadline


def invoke(client, method, argument, timeout):
    if isinstance(argument, list):
        item = getattr(banditd_client, method.removesuffix("_batch").title())
        argument = [item(**fields) for fields in argument]
    if isinstance(argument, dict):
        return getattr(client, method)(**argument, timeout=timeout)
    return getattr(client, method)(argument, timeout=timeout)


def blocking(url, *call):
    with Client(url) as client:
        return invoke(client, *call)


def awaited(url, *call):
    async def main():
        async with AsyncClient(url) as client:
            return await invoke(client, *call)

    return asyncio.run(main())


def outcome(result):
    if isinstance(result, list):
        return " ".join(sorted(set(map(outcome, result))))
    if isinstance(result, BanditdError):
        return getattr(result, "code", type(result).__name__)
    return "fallback" if getattr(result, "fallback", False) else "ok"


def in_python(make, calls):
    def attempt(call):
        try:
            return outcome(make(*call))
        except BanditdError as error:
            return outcome(error)

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(attempt, calls))


@pytest.fixture(scope="module")
def clients():
    """Each makes calls, all at once, given as their URL, method, argument and timeout."""
    javascript.tarball()
    command, pipe = ["node", javascript.CLIENT / "test/outcomes.js"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as node:

        def in_node(calls):
            print(json.dumps(calls), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield {
            "blocking": partial(in_python, blocking),
            "async": partial(in_python, awaited),
            "typescript": in_node,
        }
        node.kill()


def play(case, client):
    """Each call's outcome, and the requests that a fake of its own has seen."""
    with contextlib.ExitStack() as stack:
        fakes = [FaultyAgent(case["answers"]) for _ in CALLS]
        for fake in fakes:
            stack.callback(fake.close)
        pairs = list(zip(fakes, CALLS, strict=True))
        ends = client(
            [(fake.url, *call[1:], case.get("timeout", PATIENCE)) for fake, call in pairs]
        )
    return [(call, [end, fake.requests]) for end, (fake, call) in zip(ends, pairs, strict=True)]


@pytest.mark.parametrize("name", TABLE["cases"])
def test_each_call_of_each_client_ends_as_the_table_says(clients, name):
    case = TABLE["cases"][name]
    with ThreadPoolExecutor(len(clients)) as threads:  # most of the time goes on waiting
        played = dict(zip(clients, threads.map(partial(play, case), clients.values()), strict=True))
    wrong = [
        f"{client}: {method}({argument}) gave {found}, not {case[kind]}"
        for client, calls in played.items()
        for (kind, method, argument), found in calls
        if found != case[kind]
    ]
    assert not wrong, "\n".join(wrong)

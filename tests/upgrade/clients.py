"""Each version's client, against the other version's agent."""

import asyncio
import inspect
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

import banditd_client
from banditd_client import AsyncClient, Choose, Client, Observe
from tests.processes import BANDITD
from tests.upgrade.release import fetch

# Run by the release's Python. Its tests start agents in these two ways.
REDIRECTED = """
import os, sys
import pytest

folder, sys.path[0:0] = sys.argv[1], [os.getcwd()]
from tests import pages, processes

processes.BANDITD[:] = [f"{folder}/banditd"]
environment = pages.environment
pages.environment = lambda url: environment(url) | {"PATH": f"{folder}:{os.environ['PATH']}"}
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[2:]]))
"""


def released_client_tests(banditd=BANDITD, selection=("tests/clients",)):
    """The release's own tests and client, unedited, with `banditd` as every agent they start."""
    release = fetch()
    with tempfile.TemporaryDirectory(prefix="banditd-test-") as folder:
        script, started = Path(folder, "banditd"), Path(folder, "started")
        # The path is for today's agent alone: the tests' child processes import the client.
        agent = shlex.join(["env", f"PYTHONPATH={os.environ.get('PYTHONPATH', '')}", *banditd])
        script.write_text(f'#!/bin/sh\ntouch {shlex.quote(str(started))}\nexec {agent} "$@"\n')
        script.chmod(0o700)
        done = subprocess.run(
            [*release.python, "-c", REDIRECTED, folder, *selection],
            cwd=release.source,
            env={name: text for name, text in os.environ.items() if not name.startswith("PYT")},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"the released client's tests:\n{done.stdout}{done.stderr}"
        assert started.exists(), "the released client's tests never started the current agent"
    return done.stdout.splitlines()[-1]


def current_client_calls(url):
    """Every method that was released, blocking and awaited."""

    async def both():
        with Client(url, timeout=30, retries=0) as client:
            await _every_call(client, "blocking")
        async with AsyncClient(url, timeout=30, retries=0) as client:
            await _every_call(client, "awaited")

    asyncio.run(both())


async def _every_call(client, name):
    async def call(method, *args, **kwargs):
        result = getattr(client, method)(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    await call("create_experiment", name, [{"name": "a", "payload": [1]}, "b"], policy="ucb1")
    with pytest.raises(banditd_client.ExperimentExists):
        await call("create_experiment", name, ["a"])
    first = await call("choose", name, unit=1, eligible=["a"], fallback="b")
    assert (first.arm, first.payload, first.fallback) == ("a", [1], False), first
    assert (await call("observe", first, 1, arm="a")).status == "recorded"
    assert (await call("observe", experiment=name, unit=1, reward=1)).status == "duplicate"
    with pytest.raises(banditd_client.ConflictingReward):
        await call("cancel", first)
    assert (await call("update_experiment", name, pinned="b"))["pinned"] == "b"
    second, third, missing = await call("choose_batch", [Choose(name), Choose(name), Choose("no")])
    assert isinstance(missing, banditd_client.UnknownExperiment), missing
    seen = await call("observe_batch", [Observe(second, 0), Observe(third, cancel=True)])
    assert [each.status for each in seen] == ["recorded"] * 2, seen

    a, b = (await call("get_experiment", name))["arms"]
    assert (a["successes"], b["failures"], b["cancelled"]) == (1, 1, 1), (a, b)
    assert [each["decisions"] for each in await call("list_experiments", name)] == [3]
    assert (await call("get_history", name, arms=["a"]))[-1]["decisions"] == 3
    page = await call("read_log", name, limit=2)
    assert ([row["reward"] for row in page.rows], page.remaining) == ([1, 0], 1), page
    await call("delete_experiment", name)
    with pytest.raises(banditd_client.UnknownExperiment):
        await call("get_experiment", name)

"""Each stated limit is refused by a real agent with little memory to spare, which then serves."""

import json
import re
import resource
from pathlib import Path

import httpx
import pytest

from agent.http.body import MIB
from tests.agent.rig import refusal
from tests.processes import AgentProcess

SPARE_BYTES = 200 * MIB
INVALID, TOO_LARGE = (422, "invalid_request"), (413, "too_large")
CHOOSE = {"experiment": "test"}
FLAT = {"alpha": 1, "beta": 1}


def new(**fields):
    return "/experiments", lambda: {"name": "new", "arms": ["a"], **fields}


def chunks(mebibytes):
    return lambda: (b" " * MIB for _ in range(mebibytes))


def many(item):
    """Nearly 16 MiB of it, in rows that are each narrow enough."""
    row = b"[" + b",".join([item] * 4000) + b"]"
    return lambda: b"[" + b",".join([row] * (15 * MIB // len(row))) + b"]"


CASES = {
    "name": (INVALID, *new(name="n" * 65)),
    "arms": (INVALID, *new(arms=list(map(str, range(1001))))),
    "arm name": (INVALID, *new(arms=["a" * 201])),
    "payload": (INVALID, *new(arms=[{"name": "a", "payload": "p" * 8192}])),
    "window": (INVALID, *new(window_seconds=90 * 86_400 + 1)),
    "unit": (INVALID, "/choose", lambda: CHOOSE | {"unit": "u" * 257}),
    "eligible": (INVALID, "/choose", lambda: CHOOSE | {"eligible": ["a"] * 200_000}),
    "chooses": (INVALID, "/choose/batch", lambda: {"requests": [CHOOSE] * 1001}),
    "observes": (INVALID, "/observe/batch", lambda: {"requests": [{}] * 1001}),
    "1 MiB of empty items": (INVALID, "/choose/batch", lambda: {"requests": [{}] * 240_000}),
    "depth": (INVALID, "/experiments", lambda: b"[" * 33 + b"]" * 33),
    "16 MiB of depth": (INVALID, "/experiments", lambda: b"[" * 16 * MIB),
    "16 MiB of arrays": (INVALID, "/experiments", many(b"[]")),
    "16 MiB of objects": (INVALID, "/plan", many(b"{}")),
    "16 MiB of zeros": (INVALID, "/experiments", many(b"0")),
    "16 MiB of fractions": (INVALID, "/experiments", many(b"0.1")),
    "16 MiB of words": (INVALID, "/experiments", many(b'"ab"')),
    "body": (TOO_LARGE, "/experiments", lambda: b" " * (16 * MIB + 1)),
    "chunked body": (TOO_LARGE, "/experiments", chunks(300)),
    **{
        f"{path} {form}": (TOO_LARGE, path, content)
        for path in ("/choose", "/observe", "/choose/batch", "/observe/batch")
        for form, content in {"body": lambda: b" " * (MIB + 1), "chunked": chunks(2)}.items()
    },
    "horizon": (
        (422, "problem_too_large"),
        "/plan",
        lambda: {"arms": [FLAT] * 2, "horizon": 10**99},
    ),
    "states": ((422, "problem_too_large"), "/plan", lambda: {"arms": [FLAT] * 1000, "horizon": 9}),
}


@pytest.fixture(scope="module")
def http(redis_url):
    with (
        AgentProcess("--redis-url", redis_url, "--key-prefix", "limits") as agent,
        httpx.Client(base_url=agent.url, timeout=30) as client,
    ):
        client.post("/experiments", json={"name": "test", "arms": ["a"]})
        status = Path(f"/proc/{agent.process.pid}/status").read_text()
        cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + SPARE_BYTES
        resource.prlimit(agent.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield client
        client.delete("/experiments/test")


@pytest.mark.parametrize("case", CASES)
def test_a_limit_is_refused_and_the_agent_serves_on(http, case):
    expected, path, make = CASES[case]
    content = make()
    content = json.dumps(content) if isinstance(content, dict) else content
    assert refusal(http.post(path, content=content)) == expected
    assert http.post("/choose", json=CHOOSE).status_code == 200


def test_the_body_of_a_get_is_not_parsed(http):
    assert http.request("GET", "/healthz", content=many(b"[]")()).status_code == 200


def test_brackets_in_text_are_not_arrays(http):
    arms = [{"name": str(n), "payload": '\\"' + "[{" * 4000 + "\\"} for n in range(40)]
    assert http.post("/experiments", json={"name": "text", "arms": arms}).status_code == 201
    http.delete("/experiments/text")


def test_refused_bodies_do_not_pile_up(http):
    unknown_field = b'{"name": "new", "arms": ["a"], "more": "' + b"x" * 15 * MIB + b'"}'
    for _ in range(20):
        assert refusal(http.post("/experiments", content=unknown_field)) == INVALID

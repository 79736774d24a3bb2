"""Calls typed by openapi-typescript, with its default options, and judged by the real tsc."""

import itertools
import json
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

PREAMBLE = """\
import createClient from "openapi-fetch";
import type { paths } from "./banditd.js";
const api = createClient<paths>();
"""
# It skips only TypeScript's own declarations. Those made from our schema are still checked.
TSC = "node_modules/.bin/tsc --strict --noEmit --module nodenext --skipDefaultLibCheck"
PRIOR = {"alpha": 1, "beta": 1}
ORDINARY = [
    ("/experiments", {"name": "typed", "arms": ["a", "b"]}),
    ("/experiments", {"name": "typed-1", "arms": [{"name": "a"}], "policy": "thompson"}),
    ("/experiments", {"name": "typed-2", "arms": ["a"], "policy": {"name": "epsilon_greedy"}}),
    ("/experiments", {"name": "typed-3", "arms": ["a"], "policy": {"name": "mean_std", "c": 1}}),
    ("/experiments", {"name": "typed-4", "arms": [{"name": "a", "payload": {"text": "Hi"}}]}),
    ("/choose", {"experiment": "typed"}),
    ("/choose", {"experiment": "typed", "unit": 7, "eligible": ["a"]}),
    ("/choose/batch", {"requests": [{"experiment": "typed"}]}),
    ("/observe", {"experiment": "typed", "unit": 7, "reward": True, "arm": "a"}),
    ("/observe/batch", {"requests": [{"decision_id": "id", "cancel": True}]}),
    ("/plan", {"arms": [PRIOR, PRIOR], "horizon": 3}),
]
MISTAKEN = [
    ("/experiments", {"name": "typed-5"}),
    ("/experiments", {"name": "typed-5", "arms": ["a"], "window_seconds": "60"}),
    ("/choose", {}),
    ("/observe", {}),
    ("/observe", {"decision_id": "id", "reward": "1"}),
]
# Every mix of an observe's fields: given, left out, and given as null or false.
OBSERVE_FIELDS = {
    "decision_id": ("id", None),
    "experiment": ("typed", None),
    "unit": ("u", None),
    "reward": (0, None),
    "cancel": (True, False),
}
OBSERVES = [
    {field: value for field, value in zip(OBSERVE_FIELDS, values, strict=True) if value is not ...}
    for values in itertools.product(*((*values, ...) for values in OBSERVE_FIELDS.values()))
]


@pytest.fixture(scope="module")
def http(agent_url):
    with httpx.Client(base_url=agent_url, timeout=30) as client:
        yield client


@pytest.fixture(scope="module")
def refused_by_tsc(http, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    shutil.copytree(Path(__file__).with_name("typescript"), folder, dirs_exist_ok=True)
    (folder / "openapi.json").write_bytes(http.get("/openapi.json").content)

    def run(command):
        return subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)

    for command in (
        "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline",
        "node_modules/.bin/openapi-typescript openapi.json --output banditd.d.ts",
    ):
        done = run(command)
        assert done.returncode == 0, done.stdout + done.stderr

    def refused(lines):
        (folder / "calls.ts").write_text(PREAMBLE + "\n".join(lines))
        done = run(f"{TSC} calls.ts")
        errors = re.findall(r"^(\S+)\((\d+),\d+\): error", done.stdout, re.MULTILINE)
        assert {file for file, _ in errors} == ({"calls.ts"} if done.returncode else set()), done
        numbers = {int(number) for _, number in errors}
        assert min(numbers, default=99) > PREAMBLE.count("\n"), done.stdout
        return [line for n, line in enumerate(lines, PREAMBLE.count("\n") + 1) if n in numbers]

    return refused


def post(path, body):
    return f"api.POST({json.dumps(path)}, {{ body: {json.dumps(body)} }});"


def test_ordinary_calls_type_check_and_mistakes_do_not(http, refused_by_tsc):
    for path, body in ORDINARY:
        http.post(path, json=body).raise_for_status()
    assert {http.post(path, json=body).status_code for path, body in MISTAKEN} == {422}
    named = 'params: { path: { name: "typed" } }'
    ordinary = [
        *itertools.starmap(post, ORDINARY),
        f'api.PATCH("/experiments/{{name}}", {{ {named}, body: {{ arms: [{{ name: "c" }}] }} }});',
        f'const state = (await api.GET("/experiments/{{name}}", {{ {named} }})).data!;',
        "state.window_seconds + state.holdout + state.arms[0].posterior.family.length;",
    ]
    mistaken = [
        *itertools.starmap(post, MISTAKEN),
        post("/observe/batch", {"requests": [{}]}),
    ]
    assert refused_by_tsc(ordinary + mistaken) == mistaken


def test_an_observe_type_checks_unless_it_lacks_a_decision_or_an_outcome(http, refused_by_tsc):
    def lacking(body):
        decision = body.get("decision_id") or (body.get("experiment") and body.get("unit"))
        return not decision or not (body.get("reward") == 0 or body.get("cancel"))

    incomplete = list(filter(lacking, OBSERVES))
    assert {http.post("/observe", json=body).status_code for body in incomplete} == {422}
    refused = refused_by_tsc([post("/observe", body) for body in OBSERVES])
    assert refused == [post("/observe", body) for body in incomplete]


def test_each_default_in_the_schema_is_the_one_that_applies(http):
    fields = http.get("/openapi.json").json()["components"]["schemas"]["Settings"]["properties"]
    defaults = {name: field["x-default"] for name, field in fields.items() if "x-default" in field}
    state = http.post("/experiments", json={"name": "typed-defaults", "arms": ["a"]}).json()
    assert defaults.keys() >= {"policy", "window_seconds", "holdout", "public_observe"}
    assert defaults == {name: state[name] for name in defaults}
    assert "Default: `86400`." in fields["window_seconds"]["description"]

"""The TypeScript client's own tests, against a real agent, and its generated types."""

import json
import re
import secrets
import sys

import pytest

from tests.javascript import CLIENT, run, tarball
from tests.pages import ROOT, environment
from tests.processes import AgentProcess


@pytest.fixture(scope="module")
def env(redis_url):
    tarball()
    settings = {"BANDITD_ADMIN_KEY": "secret", "BANDITD_KEY_PREFIX": f"js-{secrets.token_hex(4)}"}
    with AgentProcess("--redis-url", redis_url, env=settings) as agent:
        yield environment(agent.url) | {"BANDITD_KEY": "secret"}


@pytest.mark.parametrize("file", sorted(CLIENT.glob("test/*.test.js")), ids=lambda file: file.name)
def test_in_node(env, file):
    assert re.search(r"^# pass [1-9]", run("node", "--test-reporter=tap", file, env=env), re.M)


def test_the_types_are_those_of_the_schema(tmp_path):
    tarball()
    schema = run(sys.executable, "-m", "scripts.openapi", cwd=ROOT)
    run("node", "scripts/types.js", tmp_path / "schema.ts", input=schema)
    fresh = (tmp_path / "schema.ts").read_text() == (CLIENT / "src/schema.ts").read_text()
    assert fresh, "the API has changed: run make js-types"


def test_the_lock_file_names_no_registry_and_no_path():
    packages = json.loads((CLIENT / "package-lock.json").read_text())["packages"]
    del packages[""]
    for name, entry in packages.items():
        assert name.startswith("node_modules/")
        assert entry.keys() & {"resolved", "link", "integrity"} == {"integrity"}, name

"""The agent behind a real nginx: as deploy/nginx.conf sets it up, and with nginx's defaults."""

import json
import os
import re
import ssl
import subprocess
import sys
from urllib.parse import urljoin

import httpx
import pytest

from agent.http.body import MIB
from tests.nginx import NginxProcess, ShippedNginx
from tests.processes import BANDITD, AgentProcess

KEY = "admin-key"
CLIENTS = """
import asyncio, sys
from banditd_client import AsyncClient, Client

url, key = sys.argv[1:]
with Client(url, key=key, timeout=30) as client:
    client.observe(client.choose("clients").decision_id, 1)

async def main():
    async with AsyncClient(url, key=key, timeout=30) as client:
        await client.observe((await client.choose("clients")).decision_id, 1)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def nginx():
    with AgentProcess(env={"BANDITD_ADMIN_KEY": KEY}) as agent, ShippedNginx(agent) as nginx:
        yield nginx


@pytest.fixture
def api(nginx):
    trust = ssl.create_default_context(cafile=nginx.tls.file)
    options = {"verify": trust, "trust_env": False, "timeout": 30}
    with httpx.Client(base_url=nginx.url, headers={"X-API-Key": KEY}, **options) as api:
        yield api


def run(nginx, *command):
    env = {"BANDITD_URL": nginx.url, "BANDITD_KEY": KEY, "SSL_CERT_FILE": nginx.tls.file}
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_both_clients_choose_and_observe(nginx, api):
    api.post("/experiments", json={"name": "clients", "arms": ["a"]}).raise_for_status()
    run(nginx, sys.executable, "-c", CLIENTS, nginx.url, KEY)
    state = api.get("/experiments/clients").json()
    assert (state["arms"][0]["successes"], state["warnings"]) == (2, [])


def test_the_command_line_backs_up_and_restores_over_a_megabyte(nginx, api, tmp_path):
    arms = [{"name": f"arm{k}", "payload": "x" * 3000} for k in range(500)]
    assert 3000 * len(arms) > MIB
    api.post("/experiments", json={"name": "large", "arms": arms}).raise_for_status()
    run(nginx, *BANDITD, "backup", tmp_path / "backup")
    api.delete("/experiments/large").raise_for_status()
    run(nginx, *BANDITD, "restore", tmp_path / "backup", "--skip-existing")
    restored = api.get("/experiments/large").json()["arms"]
    assert [{"name": arm["name"], "payload": arm["payload"]} for arm in restored] == arms


def test_nginx_lets_through_the_largest_body_that_the_agent_takes(api):
    body = b'{"name": "padded", "arms": ["a"]}'.ljust(16 * MIB)
    assert api.post("/experiments", content=body).status_code == 201


def test_the_address_without_its_last_slash_leads_to_the_dashboard(nginx, api):
    assert api.get(nginx.url, follow_redirects=True).url == f"{nginx.url}/"


def test_the_docs_find_their_schema_and_send_their_requests_to_the_sub_path(nginx, api):
    del api.headers["X-API-Key"]
    page = api.get("/docs")
    address = urljoin(str(page.url), re.search(r"url: '(.+?)'", page.text)[1])
    schema = api.get(address).raise_for_status().json()
    [server] = schema.pop("servers")
    assert urljoin(address, server["url"]) == f"{nginx.url}/"
    assert schema == api.get("/openapi.json").json()


def test_a_keyless_agent_behind_the_defaults_warns_once_and_every_worker_knows():
    def codes():
        # A new connection, for any worker to take. It has no TLS to load certificates for.
        state = httpx.get(f"{agent.url}/experiments/e", verify=False).json()
        return [warning["code"] for warning in state["warnings"]]

    with AgentProcess("--workers", 2) as agent, NginxProcess(agent) as nginx:
        assert "set BANDITD_ADMIN_KEY before you put any proxy" in agent.output
        httpx.post(f"{agent.url}/experiments", json={"name": "e", "arms": ["a"]})
        assert codes() == []
        httpx.post(f"{nginx.url}/choose", json={"experiment": "e"}).raise_for_status()
        assert [codes() for _ in range(20)] == [["no_key_behind_proxy"]] * 20
        with httpx.Client() as client:
            for _ in range(20):
                client.get(f"{nginx.url}/healthz").raise_for_status()
        [event] = [json.loads(line) for line in agent.output.splitlines() if line.startswith("{")]
        assert event["level"] == "warning"
        assert all(words in event["message"] for words in ("HTTP/1.0", "BANDITD_ADMIN_KEY"))

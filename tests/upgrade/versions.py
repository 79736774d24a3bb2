"""An agent of either version, with its own command and a way to call it."""

import subprocess

import httpx

from tests.processes import BANDITD, AgentProcess
from tests.upgrade.release import fetch

RELEASED, CURRENT = "released", "current"


def command(version):
    return fetch().banditd if version == RELEASED else BANDITD


class Agent(AgentProcess):
    """No call is sent twice, so that a retry cannot hide a failed request."""

    def __init__(self, version, *args):
        self.version, self.banditd = version, command(version)
        super().__init__(*args)
        self.http = None

    def __str__(self):
        return f"the {self.version} agent"

    def start(self):
        # Shorter than the agent's, which could close a connection just as a request leaves.
        limits = httpx.Limits(keepalive_expiry=1)
        self.http = httpx.Client(base_url=self.url, timeout=30, limits=limits, trust_env=False)
        return super().start()

    def stop(self):
        self.http.close()
        return super().stop()

    def call(self, method, path, body=None, **query):
        response = self.http.request(method, path, json=body, params=query)
        assert response.is_success, f"{self}: {method} {path} {body}: {response.text}"
        return response.json() if response.content else None

    def state(self, name):
        return self.call("GET", f"/experiments/{name}")

    def listing(self, prefix="", limit=100):
        entries, cursor = [], ""
        while cursor is not None:
            page = self.call("GET", "/experiments", prefix=prefix, limit=limit, cursor=cursor)
            assert page["next_cursor"] != cursor, f"{self} lists the same page for ever"
            entries += page["experiments"]
            cursor = page["next_cursor"]
        return entries

    def run(self, *args):
        """This version's command line, against this agent."""
        line = [*self.banditd, *map(str, args), "--url", self.url]
        done = subprocess.run(line, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"the {self.version} `banditd {args[0]}`: {done.stderr}"

    def _command(self):
        return [*self.banditd, "serve", "--port", str(self.port), *self.args]

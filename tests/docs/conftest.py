import os
import sys

import pytest
import redis

from banditd_client import Client
from banditd_client.core import Rules
from benchmarks.clock import OFFSET_KEY
from tests.pages import ROOT, Page
from tests.processes import BANDITD, AgentProcess, RedisProcess


class Site:
    """An agent whose clock moves, and the pages run against it."""

    def __init__(self, url, redis_url, store):
        self.redis_url = redis_url
        self.url = url
        self.store = store
        self.admin = Client(url)
        self.pages = []
        self.offset = 0  # seconds

    def page(self, path, url=None):
        self.pages.append(Page(path, url or self.url))
        return self.pages[-1]

    def steps(self, name, url=None):
        """Runs a how-to's next block at each `next`, and gives the names defined so far."""
        page = self.page(f"docs/how-to/{name}", url)
        for block in page.blocks:
            page.run(block)
            yield page.names

    def arms(self, name):
        return {arm["name"]: arm for arm in self.admin.get_experiment(name)["arms"]}

    def totals(self, name):
        arms = self.arms(name).values()
        counts = ("successes", "failures", "pending", "expired", "cancelled")
        return {count: n for count in counts if (n := sum(arm[count] for arm in arms))}

    def advance(self, seconds):
        self.offset += seconds
        self.store.incrby(OFFSET_KEY, seconds * 1000)

    def close(self):
        for page in self.pages:
            if "bandit" in page.names:
                page.names["bandit"].close()
        for experiment in list(self.admin.list_experiments()):
            self.admin.delete_experiment(experiment["name"])
        self.admin.close()
        self.store.delete(OFFSET_KEY)


class AgentWithClock(AgentProcess):
    def _command(self):
        return [sys.executable, "-m", "benchmarks.clock", *super()._command()[len(BANDITD) :]]


@pytest.fixture(scope="session")
def docs_agent():
    path = {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])}
    with RedisProcess() as store, AgentWithClock("--redis-url", store.url, env=path) as agent:
        yield agent.url, store.url


@pytest.fixture
def site(docs_agent, monkeypatch):
    # The pages' deadlines suit a web request, and a busy test machine would miss them.
    monkeypatch.setattr(Rules, "_seconds", lambda *_: 30)
    url, redis_url = docs_agent
    with redis.Redis.from_url(redis_url) as store:
        site = Site(url, redis_url, store)
        yield site
        site.close()

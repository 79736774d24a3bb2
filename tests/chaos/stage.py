"""A store, two agents and their clients, running: what a fault is done to."""

import contextlib
import itertools
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from agent.store.store import Store
from tests.chaos.clients import Answers, Client
from tests.chaos.experiments import EXPERIMENTS, RATES
from tests.chaos.ledger import Ledger
from tests.clusters import ClusterStore, SentinelStore
from tests.processes import AgentProcess, RedisProcess, wait_until
from tests.proxy import Proxy

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
AUDITED = 0.02  # the share of rewards that is sent again at the end


class OneServer(RedisProcess):
    def master(self, key=None):
        return self

    def wait_until_replicated(self):
        pass


STORES = {
    "server": lambda: OneServer(*DURABLE),
    "sentinel": lambda: SentinelStore(*DURABLE, replicas=1),
    "cluster": lambda: ClusterStore(*DURABLE, replicas=1),
}


class Stage(contextlib.ExitStack):
    """`lossy` leaves out `--wait-replicas`. `env` is added to the agents' environment."""

    def __init__(self, kind, seed, batch, lossy=False, env=None):
        super().__init__()
        self.kind, self.seed, self.batch, self.lossy, self.env = kind, seed, batch, lossy, env
        self.random = random.Random(seed)
        self.ledger, self.answers = Ledger(), Answers()
        self._ending = threading.Event()
        self._traffic = []

    def start(self):
        self.store = self.enter_context(STORES[self.kind]())
        if self.kind == "server":
            self.store_proxy = self.enter_context(Proxy(self.store.port))
            options = ["--redis-url", f"redis://127.0.0.1:{self.store_proxy.port}/0"]
        else:
            options = ["--redis-url", self.store.url, "--wait-replicas", int(not self.lossy)]
        self.agents = [AgentProcess(*options, "--workers", n, env=self.env) for n in (2, 1)]
        with ThreadPoolExecutor() as starting:
            list(starting.map(self.enter_context, self.agents))
        self.agent_proxy = self.enter_context(Proxy(self.agents[1].port))
        self.ports = [self.agents[0].port, self.agent_proxy.port]
        self.in_rotation = list(self.ports)
        self.operator = self._client("operator", 1)
        for name, settings in EXPERIMENTS.items():
            self.operator.create({"name": name, "arms": list(RATES), **settings})
        sizes = (1, 1, self.batch, self.batch)
        self.clients = [self._client(index, size) for index, size in enumerate(sizes)]
        threads = self.enter_context(ThreadPoolExecutor(len(sizes)))
        self.callback(self._ending.set)
        self._traffic = [threads.submit(self._drive, client) for client in self.clients]
        self.wait_for_service()

    def finish(self):
        """Let each client have its answers, and return the experiments' states."""
        self._ending.set()
        for traffic in self._traffic:
            traffic.result()
        for client in self.clients:
            client.audit()
        return [self.operator.state(name) for name in EXPERIMENTS]

    def models(self, experiment):
        """Those of workers that have been through the faults, picked at random."""
        return [self.operator.model(experiment) for _ in range(8)]

    def target(self):
        """The key of some experiment, and the node that holds it."""
        key = Store(None, "banditd").state_key(self.random.choice(list(EXPERIMENTS)))
        return key, self.store.master(key)

    def workers(self):
        """The process ids of the first agent's workers."""
        command = ["pgrep", "-P", str(self.agents[0].process.pid), "-f", "spawn_main"]
        return sorted(map(int, subprocess.run(command, capture_output=True).stdout.split()))

    def wait(self, condition, what):
        def met():
            for traffic in self._traffic:
                if traffic.done():
                    traffic.result()  # raises what stopped the client
            return condition()

        try:
            wait_until(met)
        except AssertionError as error:
            raise AssertionError(f"waiting for {what}: {error}") from error

    def wait_for_service(self):
        """Until each agent has served each experiment again."""
        self.answers.served.clear()
        everything = set(itertools.product(self.ports, EXPERIMENTS))
        self.wait(lambda: self.answers.served >= everything, "the agents to serve")

    def wait_for_rewards(self, total):
        while (so_far := self.ledger.rewards) < total:
            self.wait(lambda: self.ledger.rewards > so_far, "a reward")

    def _client(self, name, size):
        keep = 1 if self.lossy else AUDITED
        client = Client(
            f"{self.seed}-{name}", self.in_rotation, self.ledger, self.answers, size, keep
        )
        self.callback(client.hang_up)
        return client

    def _drive(self, client):
        while not self._ending.is_set():
            client.visit()

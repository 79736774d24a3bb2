"""A store, two agents and their clients, running: what a fault is done to."""

import contextlib
import itertools
import json
import random
import subprocess
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from agent.store.store import Store
from tests.chaos.clients import Answers, Client
from tests.chaos.experiments import EXPERIMENTS, RATES
from tests.chaos.ledger import Ledger
from tests.clusters import ClusterStore, OneAddressStore, SentinelStore
from tests.processes import AgentProcess, RedisProcess, wait_until
from tests.proxy import Proxy

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
# Between the visits of a single client, which cost far more for each reward.
PAUSE_SECONDS, PAUSE_IN_BULK = 0.02, 0.5
LEAST_BULK = 5000  # rewards


class OneServer(RedisProcess):
    def master(self, key=None):
        return self

    def wait_until_replicated(self):
        pass


STORES = {
    "server": lambda: OneServer(*DURABLE),
    "address": lambda: OneAddressStore(*DURABLE),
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
        self._turns = 0
        self._in_bulk = False

    def start(self, workers):
        """The first agent has so many `workers`, and the second has one."""
        self.store = self.enter_context(STORES[self.kind]())
        if self.kind == "server":
            self.store_proxy = self.enter_context(Proxy(self.store.port))
            options = ["--redis-url", f"redis://127.0.0.1:{self.store_proxy.port}/0"]
        else:
            options = ["--redis-url", self.store.url, "--wait-replicas", int(not self.lossy)]
        if self.kind == "address":
            self.store_proxy = self.store.proxy
        self.confirms = self.kind != "server" and not self.lossy
        self.agents = [AgentProcess(*options, "--workers", n, env=self.env) for n in (workers, 1)]
        self.callback(self._with_agents, AgentProcess.close)
        self._with_agents(AgentProcess.start)
        self.agent_proxy = self.enter_context(Proxy(self.agents[1].port))
        self.ports = [self.agents[0].port, self.agent_proxy.port]
        self.in_rotation = list(self.ports)
        self.operator = self._client("operator", 1)
        for name, settings in EXPERIMENTS.items():
            self.operator.create({"name": name, "arms": list(RATES), **settings})
        sizes = (1, 1, self.batch, self.batch)
        self.clients = [self._client(index, size) for index, size in enumerate(sizes)]
        threads = self.enter_context(ThreadPoolExecutor(len(sizes) + 1))
        self._threads = threads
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
        return [self.operator.get(f"/experiments/{name}") for name in EXPERIMENTS]

    @contextlib.contextmanager
    def turning(self):
        """An arm is removed and two are added while the block runs."""
        self._turns += 1
        change = self._threads.submit(self.operator.turn, self._turns)
        yield
        change.result()

    def arms_after_turns(self):
        staying = {f"staying-{number + 1}" for number in range(self._turns)}
        return {*RATES, *staying, f"passing-{self._turns}"}

    def decisions(self, experiment):
        [entry] = self.operator.get(f"/experiments?prefix={experiment}")["experiments"]
        return entry["decisions"]

    def log(self, experiment):
        url = f"{self.agents[0].url}/experiments/{experiment}/log?format=jsonl"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as lines:
            yield from map(json.loads, lines)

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

    def advance_to(self, total):
        """A long way is gone in cheap batches of one experiment each. Faults meet mixed ones."""
        if total - self.ledger.rewards > LEAST_BULK:
            self._in_bulk = True
            self.wait_for_rewards(total)
            self._in_bulk = False
            self.wait_for_service()
        self.wait_for_rewards(total)

    def _with_agents(self, action):
        with ThreadPoolExecutor() as threads:
            list(threads.map(action, self.agents))

    def _client(self, name, size):
        client = Client(
            f"{self.seed}-{name}", self.in_rotation, self.ledger, self.answers, size, self.lossy
        )
        self.callback(client.hang_up)
        return client

    def _drive(self, client):
        while not self._ending.is_set():
            client.visit(self._in_bulk)
            if client.size == 1:
                self._ending.wait(PAUSE_IN_BULK if self._in_bulk else PAUSE_SECONDS)

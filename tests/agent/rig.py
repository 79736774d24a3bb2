"""In-process agents on one store, for plain synchronous tests."""

import asyncio
import secrets
from functools import cache
from unittest import mock

import httpx
import redis
from fakeredis import FakeAsyncRedis, FakeRedis

from agent.decisions import sampler
from agent.process.app import create_app
from agent.process.config import Config
from agent.store.keys import shard_key, shard_of
from agent.store.redis.link import Link
from agent.store.store import Part, Store
from agent.watching.watcher import Watcher
from tests.agent.compiling import MovableScripts, fake_server, send_offset

NAME = "test"
COUNTS = ("decisions", "successes", "failures", "pending", "expired", "cancelled")


@cache
def shared_routes():
    """FastAPI analyses each route at an app's first request, which takes longer than most tests.

    Routes find their worker through the request, so one set serves every app.
    """
    return create_app(Config(), Store(InMemory().link(None), "unused"))._rest.router.routes


class InMemory:
    url = None
    wait_replicas = 0

    def __init__(self):
        self._server = fake_server()

    def client(self):
        return FakeRedis(server=self._server)

    def link(self, url, wait_replicas=0):
        # Left alone, each link would make a store of its own.
        pool = FakeAsyncRedis(server=self._server, protocol=2).connection_pool
        with mock.patch("agent.store.redis.link.memory_connection", pool.make_connection):
            return Link(url)


class OneServer:
    wait_replicas = 0

    def __init__(self, url):
        self.url = url

    def client(self):
        return redis.Redis.from_url(self.url)

    def link(self, url, wait_replicas=0):
        return Link(url, wait_replicas)


class Servers(OneServer):
    """A `SentinelStore` or a `ClusterStore`. The agent may be given a URL with fewer rights."""

    def __init__(self, store, url=None, wait_replicas=0):
        self.store, self.url, self.wait_replicas = store, url or store.url, wait_replicas

    def client(self):
        return self.store.client()


def body(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response):
    """The status and the code of an error."""
    assert response.is_error, response.text
    return response.status_code, response.json()["error"]["code"]


class Worker:
    """`request` and the verbs give responses. The conveniences insist on success and give JSON."""

    def __init__(self, rig, **config):
        self._rig = rig
        store = {"redis_url": rig.backend.url, "wait_replicas": rig.backend.wait_replicas}
        self.config = Config(**store | {"key_prefix": rig.prefix} | config)
        link = rig.backend.link(self.config.redis_url, self.config.wait_replicas)
        send_offset(link, lambda: rig.offset_ms)
        self.store = Store(
            link, self.config.key_prefix, rig.scripts, posts=bool(self.config.webhook)
        )
        self.app = create_app(self.config, self.store)
        self.app._rest.router.routes[:] = shared_routes()
        self.dispatcher = self.app.dispatcher
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(self.app), base_url="http://localhost"
        )

    async def send(self, method, path, json=None, **options):
        """A request as a coroutine, for `Rig.together`."""
        return await self.http.request(method, path, json=json, **options)

    def request(self, method, path, json=None, **options):
        return self._rig.run(self.send(method, path, json, **options))

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def patch(self, path, json=None, **options):
        return self.request("PATCH", path, json, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def create(self, name=NAME, arms=("a", "b"), **settings):
        return body(self.post("/experiments", {"name": name, "arms": list(arms), **settings}), 201)

    def update(self, name=NAME, **settings):
        return body(self.patch(f"/experiments/{name}", settings))

    def state(self, name=NAME):
        return body(self.get(f"/experiments/{name}"))

    def events(self, name=NAME, *types):
        found = body(self.get(f"/experiments/{name}/events"))["events"]
        return [event for event in found if event["type"] in types or not types]

    def watch(self, name=NAME):
        """Do what the watcher would for this experiment's shard, without waiting for its time."""
        shard, redis_, seen = shard_of(name), self._rig.redis, {}
        for _ in range(20):
            waiting = False
            for queue in ("urgent", "due"):
                key = shard_key(self.config.key_prefix, shard, queue)
                for member, due in redis_.zrange(key, 0, -1, withscores=True):
                    if member.endswith(b" "):
                        is_due = due <= 1000 * self._rig.now()
                    else:  # a name stays in `due` for the second of a reward, with nothing new
                        state = redis_.dump(self.store.state_key(member.decode())) or b""
                        is_due = queue == "urgent" or seen.get(member) != state
                        seen[member] = state
                    if is_due:
                        redis_.zadd(key, {member: 0})
                        waiting = True
                self._rig.run(Watcher(self.store).look_at_due(queue, shard))
            if not waiting:
                return
        raise AssertionError("the watcher never came to rest")

    def totals(self, name=NAME):
        """The counts that are not zero, summed over the arms."""
        arms = self.state(name)["arms"]
        return {count: n for count in COUNTS if (n := sum(arm[count] for arm in arms))}

    def posterior(self, arm=0, name=NAME):
        """An arm's alpha and beta."""
        posterior = self.state(name)["arms"][arm]["posterior"]
        return posterior["alpha"], posterior["beta"]

    def choose(self, name=NAME, **fields):
        return body(self.post("/choose", {"experiment": name, **fields}))

    def choose_many(self, count, name=NAME, **fields):
        batch = {"requests": [{"experiment": name, **fields}] * count}
        return body(self.post("/choose/batch", batch))["results"]

    def observe(self, decision, reward=1, **fields):
        return body(self.post("/observe", report(decision, reward, **fields)))

    def observe_many(self, decisions, reward=1):
        """Each item's status, or its error's code."""
        batch = {"requests": [report(decision, reward) for decision in decisions]}
        return [outcome(item) for item in body(self.post("/observe/batch", batch))["results"]]


def report(decision, reward=1, **fields):
    """The body of an observe, for a decision or its id. A reward of None cancels."""
    decision_id = decision if isinstance(decision, str) else decision["decision_id"]
    result = {"cancel": True} if reward is None else {"reward": reward}
    return {"decision_id": decision_id, **result, **fields}


def outcome(answer):
    return answer["error"]["code"] if "error" in answer else answer["status"]


class Rig(Worker):
    """The first worker, and the store. Leaving the `with` fails if deleting leaves any key."""

    def __init__(self, backend):
        sampler._UNSEEDED.seed(1)  # so that a test of chances does not fail once in a hundred runs
        self.backend = backend
        self.prefix = f"test-{secrets.token_hex(6)}"
        self.redis = backend.client()
        self.offset_ms = 0
        self.scripts = MovableScripts()
        self._runner = asyncio.Runner()
        self._workers = [self]
        super().__init__(self)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.clear()
        finally:
            for worker in self._workers:
                self.run(worker.http.aclose())
                self.run(worker.store.link.close())
            self._runner.close()
            self.redis.close()

    def clear(self):
        while keys := self.keys():
            listed = self._list_shards_of(keys)
            if not (page := listed["experiments"] + listed["unreadable"]):
                keys = self.keys()  # listing drops the names that have lapsed
                break
            for experiment in page:
                assert self.delete(f"/experiments/{experiment['name']}").status_code == 204
        assert keys == [], "keys outlived their experiments"

    def _list_shards_of(self, keys):
        """The list of experiments, without running a script on each shard that has no key."""
        ask = self.store._names_by_shard

        async def ask_some(starts, *query):
            heads = {shard: shard_key(self.prefix, shard, "") for shard in starts}
            some = {n: starts[n] for n in starts if any(key.startswith(heads[n]) for key in keys)}
            return {shard: Part([], "") for shard in starts} | await ask(some, *query)

        with mock.patch.object(self.store, "_names_by_shard", ask_some):
            return body(self.get("/experiments"))

    def worker(self, **config):
        """Another worker on the same store, with any fields of `Config` changed."""
        self._workers.append(Worker(self, **config))
        return self._workers[-1]

    def run(self, coroutine):
        """The loop stops between calls, so learning in the background is let finish."""

        async def whole():
            try:
                return await coroutine
            finally:
                for worker in self._workers:
                    await worker.dispatcher.followers.finish()

        return self._runner.run(whole())

    def together(self, coroutines):
        """Run coroutines, such as those of `send`, at once. Results come in the order given."""

        async def gather():
            return await asyncio.gather(*coroutines)

        return self.run(gather())

    def now(self):
        """The time that the scripts see, in seconds."""
        seconds, microseconds = self.redis.time()
        return seconds + microseconds / 1e6 + self.offset_ms / 1000

    def advance(self, seconds):
        """Move the store's clock, for every experiment that there is or will be."""
        self.offset_ms += round(seconds * 1000)
        self.scripts.move()

    def keys(self, pattern="*"):
        return sorted(
            {key.decode() for key in self.redis.scan_iter(f"{self.prefix}:{pattern}", 1000)}
        )

    def dump(self):
        """Every key and its value, to compare or to `restore`."""
        read = {
            b"string": self.redis.get,
            b"hash": self.redis.hgetall,
            b"list": lambda key: self.redis.lrange(key, 0, -1),
            b"zset": lambda key: self.redis.zrange(key, 0, -1, withscores=True),
        }
        return {key: read[self.redis.type(key)](key) for key in self.keys()}

    def restore(self, dump):
        """Roll the store back, as a failover to a lagging replica does. The clock runs on."""
        for key in self.keys():
            self.redis.delete(key)
        for key, value in dump.items():
            if isinstance(value, bytes):
                self.redis.set(key, value)
            elif isinstance(value, dict):
                self.redis.hset(key, mapping=value)
            elif isinstance(value[0], bytes):
                self.redis.rpush(key, *value)
            else:
                self.redis.zadd(key, dict(value))

"""Real replicated stores on loopback, quick to start and to fail over."""

import contextlib
import secrets

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from tests.processes import RedisProcess, free_port, store_url, wait_until
from tests.proxy import Proxy

SERVICE = "bandits"
MASTERS = 3
_QUICK_SYNC = ("--repl-diskless-sync-delay", "0", "--shutdown-timeout", "0")


def ask(node, *command):
    """A node's raw reply, or None if it is dead, frozen or loading."""
    if node.process.poll() is not None:
        return None
    with node.client(socket_timeout=1, protocol=2, decode_responses=True) as client:
        client.response_callbacks.clear()
        with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
            return client.execute_command(*command)
    return None


def info(node, *command):
    lines = (ask(node, *command) or "").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


class _Store:
    """`failure_ms` is how long a master may be silent. `access` is `tls` and `password`."""

    def __init__(self, *redis_args, replicas, failure_ms=1000, **access):
        self.nodes = []
        self._args = (*_QUICK_SYNC, *redis_args)
        self._replicas, self._failure_ms, self._access = replicas, failure_ms, access
        self._running = contextlib.ExitStack()

    def __enter__(self):
        with self._running:
            self._start()
            self.wait_until_replicated()
            self._running = self._running.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def replicas(self, key=None):
        """The running nodes that follow `master(key)`."""
        port = str(self.master(key).port)
        return [n for n in self.nodes if info(n, "INFO", "replication").get("master_port") == port]

    def wait_until_replicated(self):
        """Until every running replica has all that its master has, and could replace it."""
        wait_until(lambda: self._agreed() and all(map(self._caught_up, self._alive())))

    def _alive(self):
        return [node for node in self.nodes if node.process.poll() is None]

    def _at(self, port):
        return next(node for node in self.nodes if node.port == int(port))

    def _caught_up(self, node):
        own = info(node, "INFO", "replication")
        if own.get("role") != "slave":
            return bool(own)
        master = info(self._at(own["master_port"]), "INFO", "replication")
        own = info(node, "INFO", "replication")
        listed = any(f"port={node.port},state=online" in value for value in master.values())
        return (
            listed
            and own.get("master_link_status") == "up"
            and int(own["slave_repl_offset"]) >= int(master["master_repl_offset"])
        )


class OneAddressStore(_Store):
    """A master and its replica behind a proxy, as a managed Redis is behind one name."""

    def __init__(self, *redis_args):
        super().__init__(*redis_args, replicas=1)

    def master(self, key=None):
        return self._at(self.proxy.target[1])

    def promote(self):
        """Give the replica the address. Open connections stay on the old master."""
        [replica] = self.replicas()
        ask(replica, "REPLICAOF", "NO", "ONE")
        self.proxy.target = ("127.0.0.1", replica.port)

    def demote(self, node):
        ask(node, "REPLICAOF", "127.0.0.1", self.master().port)

    def _start(self):
        self.nodes = [self._running.enter_context(RedisProcess(*self._args)) for _ in range(2)]
        self.proxy = self._running.enter_context(Proxy(self.nodes[0].port))
        self.url = f"redis://127.0.0.1:{self.proxy.port}/0"
        self.demote(self.nodes[1])

    def _agreed(self):
        return len(self.replicas()) == 1


class _Sentinel(RedisProcess):
    def _command(self):
        return [self.program, "sentinel.conf", "--sentinel", *self._listening()]

    def _listening(self):
        args = super()._listening()
        return args[:-2] if self.password else args  # a Sentinel has no masterauth


class SentinelStore(_Store):
    """A master, its replicas and three Sentinels. A node started again rejoins as a replica."""

    def __init__(self, *redis_args, replicas=1, **options):
        super().__init__(*redis_args, replicas=replicas, **options)

    def master(self, key=None):
        """The node that most Sentinels name, which may have just died."""
        answers = [ask(s, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", SERVICE) for s in self.sentinels]
        ports = [answer[1] for answer in answers if answer]
        return self._at(max(ports, key=ports.count))

    def client(self):
        return self.master().client()

    def _start(self):
        for _ in range(1 + self._replicas):
            node = RedisProcess(*self._args, **self._access)
            self.nodes.append(self._running.enter_context(node))
        for node in self.nodes[1:]:
            ask(node, "REPLICAOF", "127.0.0.1", self.nodes[0].port)
        wait_until(lambda: all(map(self._caught_up, self.nodes)))
        self.sentinels = [_Sentinel(**self._access) for _ in range(3)]
        ids = {sentinel: secrets.token_hex(20) for sentinel in self.sentinels}
        for sentinel in self.sentinels:
            (sentinel.directory / "sentinel.conf").write_text(self._settings(sentinel, ids))
            self._running.enter_context(sentinel)
            # Otherwise a returning master waits 8 s to be made a replica, and 10 s to be seen.
            ask(sentinel, "SENTINEL", "DEBUG", "info-period", 300, "publish-period", 200)
        self.url = store_url(self.sentinels, "+sentinel", f"/{SERVICE}")

    def _settings(self, sentinel, ids):
        lines = [
            f"myid {ids[sentinel]}",
            f"monitor {SERVICE} 127.0.0.1 {self.nodes[0].port} 2",
            f"down-after-milliseconds {SERVICE} {self._failure_ms}",
            f"failover-timeout {SERVICE} {2 * self._failure_ms}",
            *(f"known-replica {SERVICE} 127.0.0.1 {node.port}" for node in self.nodes[1:]),
            *(
                f"known-sentinel {SERVICE} 127.0.0.1 {other.port} {ids[other]}"
                for other in ids.keys() - {sentinel}
            ),
        ]
        if sentinel.password:
            lines.append(f"auth-pass {SERVICE} {sentinel.password}")
        return "".join(f"sentinel {line}\n" for line in lines)

    def _agreed(self):
        master = self.master()
        followers = {str(node.port) for node in self._alive() if node is not master}
        for sentinel in self.sentinels:
            if sentinel.process.poll() is None:
                rows = ask(sentinel, "SENTINEL", "REPLICAS", SERVICE) or []
                seen = [dict(zip(row[::2], row[1::2], strict=True)) for row in rows]
                fit = [r for r in seen if (r["flags"], r["master-link-status"]) == ("slave", "ok")]
                if followers - {replica["port"] for replica in fit}:
                    return False
        return master in self._alive() and len(self.replicas()) == len(followers)


class ClusterStore(_Store):
    """Three masters, with a replica each or none."""

    def __init__(self, *redis_args, replicas=0, **options):
        super().__init__(*redis_args, replicas=replicas, **options)

    def master(self, key=None):
        """The node that serves a key, or slot 0. It may have just died."""
        slot = key_slot(key.encode()) if key else 0
        views = [ask(node, "CLUSTER", "SLOTS") or [] for node in self.nodes]
        ports = [span[2][1] for view in views for span in view if span[0] <= slot <= span[1]]
        return self._at(max(ports, key=ports.count))

    def client(self):
        node = self._alive()[0]
        return redis.RedisCluster("127.0.0.1", node.port, **node.login)

    def masters(self):
        return [node for node in self.nodes if (ask(node, "ROLE") or [""])[0] == "master"]

    def move_slot(self, key, midway=lambda: None):
        """Move a key's slot to another master, and return it. `midway` runs after the first key."""
        slot, source, masters = key_slot(key.encode()), self.master(key), self.masters()
        target = masters[(masters.index(source) + 1) % len(masters)]
        login = ("AUTH", source.password) if source.password else ()

        def migrate(count):
            if keys := ask(source, "CLUSTER", "GETKEYSINSLOT", slot, count):
                ask(source, "MIGRATE", "127.0.0.1", target.port, "", 0, 5000, *login, "KEYS", *keys)
            return keys != []

        ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", self._ids[source])
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", self._ids[target])
        migrate(1)
        midway()
        wait_until(lambda: not migrate(1000))
        for node in dict.fromkeys([target, source, *masters]):
            ask(node, "CLUSTER", "SETSLOT", slot, "NODE", self._ids[target])
        return target

    def _start(self):
        buses = {}
        for epoch in range(1, MASTERS * (1 + self._replicas) + 1):
            bus = free_port()
            node = RedisProcess(
                *("--cluster-enabled", "yes", "--cluster-port", bus),
                *("--cluster-node-timeout", self._failure_ms),
                *(
                    "--cluster-replica-validity-factor",
                    0,
                    "--cluster-allow-replica-migration",
                    "no",
                ),
                *("--repl-ping-replica-period", 1),  # a replica at offset 0 is left out of SLOTS
                *self._args,
                **self._access,
            )
            self.nodes.append(self._running.enter_context(node))
            ask(node, "CLUSTER", "SET-CONFIG-EPOCH", epoch)
            buses[node] = bus
        self._ids = {node: ask(node, "CLUSTER", "MYID") for node in self.nodes}
        edges = [REDIS_CLUSTER_HASH_SLOTS * i // MASTERS for i in range(MASTERS + 1)]
        for i, node in enumerate(self.nodes[:MASTERS]):
            ask(node, "CLUSTER", "ADDSLOTSRANGE", edges[i], edges[i + 1] - 1)
        for i, node in enumerate(self.nodes):
            for other in self.nodes[:i]:
                ask(node, "CLUSTER", "MEET", "127.0.0.1", other.port, buses[other])
        wait_until(self._acquainted)
        for i, node in enumerate(self.nodes[MASTERS:]):
            ask(node, "CLUSTER", "REPLICATE", self._ids[self.nodes[i % MASTERS]])
        self.url = store_url(self.nodes, "+cluster")

    def _acquainted(self):
        views = [ask(node, "CLUSTER", "NODES") or "" for node in self.nodes]
        return all(known in view for view in views for known in self._ids.values())

    def _agreed(self):
        alive = self._alive()
        layouts = set()
        for node in alive:
            if info(node, "CLUSTER", "INFO").get("cluster_state") != "ok":
                return False
            view = ask(node, "CLUSTER", "SLOTS") or []
            if {member[1] for span in view for member in span[2:]} != {n.port for n in alive}:
                return False
            layouts.add(tuple((span[0], span[2][1]) for span in view))
        return len(layouts) == 1

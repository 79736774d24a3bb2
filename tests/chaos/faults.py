"""The faults. Each returns only once it has seen its own effect, and says what that was."""

import contextlib
import os
import resource
import signal
import time

from agent.store.redis.link import PAUSES
from agent.store.scripts import SCRIPTS
from tests.chaos.clients import PROMISED_SECONDS
from tests.clusters import ask, info
from tests.proxy import LONE_DONE


def kill_worker(stage):
    before = stage.workers()
    victim = stage.random.choice(before)
    os.kill(victim, signal.SIGKILL)
    stage.wait(lambda: set(stage.workers()) - set(before), "a new worker")
    return "the worker was replaced"


def restart_workers(stage):
    """As behind a load balancer: an agent gets traffic until it exits, and again once ready."""
    for agent, port in zip(stage.agents, stage.ports, strict=True):
        status = agent.stop()
        stage.in_rotation.remove(port)
        assert status == 0, f"SIGTERM ended an agent with status {status}"
        agent.start()
        stage.in_rotation.append(port)
        stage.wait_for_service()
    return f"{len(stage.agents)} agents stopped with status 0 and came back"


def kill_redis(stage):
    """It is started again at once, so its own log is all that keeps the rewards."""
    _, node = stage.target()
    with _refusals(stage):
        node.kill()
    node.start()
    assert "DB loaded from append only file" in node.output, node.output
    return "requests were refused, and Redis loaded its log"


def limit_file(stage):
    """Its log may grow by 100 bytes, so it ends partway through a write."""
    _, node = stage.target()
    limits = []

    def squeeze():
        """Again and again, since a rewrite of the log starts a new file."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            logs = (node.directory / "appendonlydir").glob("*.incr.aof")
            newest = max(logs, key=lambda log: int(log.name.split(".")[-3]))
            limits.append(newest.stat().st_size + 100)
            resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (min(limits),) * 2)
        return node.process.poll() is not None

    resource.prlimit(node.process.pid, resource.RLIMIT_CORE, (0, 0))
    with _refusals(stage):
        stage.wait(squeeze, "Redis to exit")
    is_cause = node.process.returncode == -signal.SIGXFSZ or "File too large" in node.output
    assert is_cause, node.output
    node.start()
    assert "DB loaded from append only file" in node.output, node.output
    torn = ", whose last write was torn" if "Truncating the AOF" in node.output else ""
    return f"Redis ended at the limit, and loaded its log{torn}"


def partition(stage):
    """It begins with an observe in flight, which arrives after its resend has been answered.

    Redis may turn that observe away as stale, which shows nothing, so there are three tries.
    """
    for _ in range(3):
        replies = _hold_an_observe(stage)
        if any(b"\r\nok\r\n" in reply for reply in replies):
            return "requests were refused, and Redis ran the held ones late"
    raise AssertionError(f"Redis ran no held observe: {[reply[:200] for reply in replies]}")


def _hold_an_observe(stage):
    """What Redis answered to the trips that were held, of those with an observe."""
    proxy, observe = stage.store_proxy, _sha(stage, "observe")
    proxy.late.clear()
    proxy.partition(observe)
    stage.wait(lambda: proxy.partitioned, "an observe to hold")
    with _refusals(stage):
        time.sleep(PROMISED_SECONDS + 0.5)
    proxy.heal()
    stage.wait_for_service()
    proxy.release()

    def replies():
        return [reply for sent, reply in proxy.late if observe in sent]

    stage.wait(replies, "Redis to answer a held observe")
    return replies()


def freeze_redis(stage):
    """For longer than the promise, so that an agent which simply waited would break it."""
    _, node = stage.target()
    with _frozen(node), _refusals(stage):
        time.sleep(PROMISED_SECONDS + 0.5)
    return "requests were refused"


def drop_replies(stage):
    """Redis's replies: one, which the worker makes good, and more than it will resend for."""
    dropped = 0
    for script in ("choose", "observe", "observe_amounts", "observe_harms"):
        for times in (1, 3 * len(PAUSES)):
            dropped += _drop(stage, stage.store_proxy, _sha(stage, script), b"\r\nok\r\n", times)
    dropped += _drop(stage, stage.store_proxy, _sha(stage, "lone"), LONE_DONE, 1)
    return f"{dropped} replies to applied writes were dropped"


def drop_answers(stage):
    """The agent's answers, so that it is the client who must resend."""
    routes = [
        b"/" + verb + end for verb in (b"choose", b"rank", b"observe") for end in (b" ", b"/")
    ]
    dropped = sum(_drop(stage, stage.agent_proxy, route, b"200 OK", 1) for route in routes)
    return f"{dropped} answers of 200 were dropped"


def flush_scripts(stage):
    _, node = stage.target()

    def misses():
        return info(node, "INFO", "errorstats").get("errorstat_NOSCRIPT", "count=0")

    ask(node, "CONFIG", "RESETSTAT")
    ask(node, "SCRIPT", "FLUSH")
    stage.wait(lambda: misses() != "count=0", "NOSCRIPT")
    return "Redis answered NOSCRIPT"


def fill_memory(stage):
    """The limit follows the memory in use, so that scripts meet it while some still succeed."""
    _, node = stage.target()
    enough = stage.answers.refused("full") + 5

    def squeeze():
        memory = info(node, "INFO", "memory")
        used = int(memory["used_memory"]) - int(memory["mem_not_counted_for_evict"])
        ask(node, "CONFIG", "SET", "maxmemory", used - 50_000)
        return stage.answers.refused("full") >= enough

    stage.wait(squeeze, "'Redis is full'")
    ask(node, "CONFIG", "SET", "maxmemory", 0)
    return "requests were refused with 'Redis is full'"


def fail_over(stage):
    key, master = stage.target()
    master.kill()
    return _replace(stage, key, master)


def fail_over_behind_address(stage):
    """For a while both are masters, and the old one takes writes that it will have to forget."""
    old, unconfirmed = stage.store.master(), stage.answers.refused()
    ask(old, "CONFIG", "RESETSTAT")
    stage.store.promote()
    stage.wait(lambda: stage.answers.refused() > unconfirmed, "a 503")
    stage.store.demote(old)
    # A worker that is in a WAIT at that moment is told UNBLOCKED, and leaves on that.
    refusals = {"errorstat_READONLY", "errorstat_UNBLOCKED"}
    stage.wait(lambda: refusals & set(info(old, "INFO", "errorstats")), "a refusal as a replica")
    assert ask(stage.store.master(), "ROLE")[0] == "master"
    return "requests were refused, the old master refused as a replica, and its replica is master"


def fail_over_and_lose(stage):
    """Cut the replica off, let the master acknowledge more, and only then kill it."""
    key, master = stage.target()
    (replica,) = stage.store.replicas(key)
    with _frozen(replica):
        ask(master, "CLIENT", "KILL", "TYPE", "replica")
        stage.wait_for_rewards(stage.ledger.rewards + 4 * stage.batch)
        stage.wait_for_service()
        master.kill()
    return _replace(stage, key, master)


def move_slot(stage):
    key, source = stage.target()

    def linger():
        with _refusals(stage):
            pass

    target = stage.store.move_slot(key, midway=linger)
    assert target is not source
    assert ask(target, "EXISTS", key) == 1, "the experiment did not move"
    return "requests were refused midway, and the experiment is on another master"


def _sha(stage, name):
    script = SCRIPTS[name]
    return (script.confirmable if stage.confirms else script.plain).sha


def _replace(stage, key, master):
    stage.wait(lambda: stage.store.master(key) is not master, "a new master")
    master.start()  # with `--wait-replicas`, the new master needs it as a replica
    return "the replica became master"


def _drop(stage, proxy, request, reply, times):
    before = proxy.dropped
    proxy.drop(request, reply, times)
    stage.wait(lambda: proxy.dropped == before + times, "replies to drop")
    return times


@contextlib.contextmanager
def _frozen(node):
    node.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def _refusals(stage):
    """The block ends once some client has had a 503."""
    before = stage.answers.refused()
    yield
    stage.wait(lambda: stage.answers.refused() > before, "a 503")


ON_WORKERS = (kill_worker, restart_workers)
ON_REDIS = (kill_redis, limit_file, freeze_redis, flush_scripts, fill_memory)
ANYWHERE = (*ON_WORKERS, *ON_REDIS, drop_answers)
BY_PROXY = (drop_replies, partition)

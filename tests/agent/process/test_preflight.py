"""A store that cannot be used gives one clear line, and no message holds a secret."""

import asyncio
import os
import subprocess
import sys

import httpx
import pytest

from agent.model.errors import StoreUnusable
from agent.process.config import Config
from agent.process.preflight import inspect_store
from agent.store.formats import NEWEST_FORMAT
from tests.agent.acl import limited_url
from tests.agent.rig import NAME, Rig
from tests.clusters import SERVICE, SentinelStore, ask
from tests.processes import BANDITD, AgentProcess, Certificate, RedisProcess, free_port
from tests.proxy import Proxy

SECRET = "hunter2"


def complaint(url, **config):
    with pytest.raises(StoreUnusable) as caught:
        asyncio.run(inspect_store(Config(redis_url=url, **config)))
    line = str(caught.value)
    assert "\n" not in line
    assert SECRET not in line
    return line


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "http://:hunter2@AT",
        "redis://:hunter2@",
        "redis://:hunter2@AT/one",
        "redis://:hunter2@127.0.0.1:port",
        "redis://:hunter2@127.0.0.1:0",
        "redis://:hunter2@127.0.0.1:99999",
        "redis://:hunter2@127..0.1",
        "redis://:hunter2@AT,AT",
        "redis://:hunter2@AT?colour=hunter2",
        "redis://:hunter2@AT?ssl_ca_certs=ca.pem",
        "redis://:hunter2/x@AT",
        "redis://:hunter2#x@AT",
        "redis://AT?hunter2@AT",
        "redis+ring://:hunter2@AT",
        "redis+cluster://:hunter2@AT,",
        "redis+sentinel://:hunter2@AT",
        "redis+sentinel://AT/hunter2@AT",
        "unix://:hunter2@",
    ],
)
def test_a_bad_url(url):
    assert "--redis-url is not understood" in complaint(
        url.replace("AT", f"127.0.0.1:{free_port()}")
    )


@pytest.mark.parametrize("form", ["redis://{}", "redis+cluster://{}", "redis+sentinel://{}/s"])
def test_nothing_listens(form):
    address = f"127.0.0.1:{free_port()}"
    line = complaint(form.format(f":{SECRET}@{address}"))
    assert "cannot reach Redis" in line
    assert address in line


def test_a_wrong_password(sentinel_backend, cluster_backend):
    master = sentinel_backend.store.master()
    for url in (master.url, sentinel_backend.store.url, cluster_backend.store.url):
        assert "user or password" in complaint(url.replace("://", f"://banditd:{SECRET}@"))


def test_a_sentinel_with_a_password_or_a_user_of_its_own():
    with SentinelStore(password=SECRET) as store:
        url = store.url.partition("?")[0]
        assert "sentinel_password" in complaint(url)
        assert "sentinel_password" in complaint(f"{url}?sentinel_password={SECRET}x")
        for sentinel in store.sentinels:
            with sentinel.client() as client:
                rules = ("on", ">p", "+sentinel|get-master-addr-by-name")
                client.execute_command("ACL", "SETUSER", "asker", *rules)
        config = Config(redis_url=f"{url}?sentinel_username=asker&sentinel_password=p")
        assert "test write" not in str(asyncio.run(inspect_store(config)))


def test_an_unknown_service(sentinel_backend):
    assert "no service 'typo'" in complaint(sentinel_backend.url.replace(f"/{SERVICE}", "/typo"))


def test_a_url_of_the_wrong_kind(sentinel_backend, redis_url):
    assert "cluster support" in complaint(redis_url.replace("://", "+cluster://"))
    assert "SENTINEL" in complaint(redis_url.replace("://", "+sentinel://"))
    assert "redis+sentinel://" in complaint(sentinel_backend.store.sentinels[0].url)


def test_a_certificate_that_is_not_trusted(tmp_path):
    with RedisProcess(tls=Certificate(tmp_path), password=SECRET) as store:
        assert "certificate verify failed" in complaint(store.url.partition("?")[0])


@pytest.mark.parametrize("backend", ["sentinel_backend", "cluster_backend"])
def test_an_experiment_from_a_newer_version_is_only_a_warning(backend, request):
    with Rig(request.getfixturevalue(backend)) as rig:
        rig.create()
        key = rig.store.state_key(NAME)
        rig.redis.hset(key, "format", NEWEST_FORMAT + 1)
        config = Config(redis_url=rig.backend.url, key_prefix=rig.prefix)
        warnings = asyncio.run(inspect_store(config))
        assert f"'{NAME}' was stored by a newer banditd; upgrade this one." in warnings
        rig.redis.hset(key, "format", 1)


@pytest.mark.parametrize("info", ["+info", "-info"])
def test_a_redis_before_7(info):
    with RedisProcess() as store, Proxy(store.port) as proxy:
        ask(store, "ACL", "SETUSER", "default", info)
        url = f"redis://127.0.0.1:{proxy.port}"
        asyncio.run(inspect_store(Config(redis_url=url)))
        proxy.rewrites[b"REDIS_VERSION"] = b"NOT_THERE_YET"
        if info == "+info":
            asyncio.run(inspect_store(Config(redis_url=url)))  # INFO vouches for it
        proxy.rewrites |= {b"redis_version:%d" % n: b"redis_version:6" for n in (7, 8, 9)}
        line = complaint(url)
        assert "needs Redis 7.0 or later" in line
        assert ("is 6." if info == "+info" else "is older") in line


def test_a_temporary_agent_refuses_a_redis_before_7():
    program = (
        "import agent.process.preflight as preflight, banditd.temporary as temporary\n"
        "async def old(link): raise preflight.StoreUnusable('too old')\n"
        "preflight._require_version = old\n"
        "temporary._serve(0)"
    )
    never_ends, writer = os.pipe()
    with os.fdopen(never_ends) as stdin, os.fdopen(writer, "w"):
        result = subprocess.run(
            [sys.executable, "-c", program], stdin=stdin, capture_output=True, text=True, timeout=30
        )
    assert (result.returncode, result.stdout) == (1, "")
    assert "too old" in result.stderr


@pytest.mark.parametrize(
    "blocked", [("--rename-command", "WAIT", ""), ("--user", "default on nopass ~* +@all -wait")]
)
def test_waiting_for_replicas_where_wait_is_blocked(blocked):
    with RedisProcess(blocked[0], *blocked[1].split(), *blocked[2:]) as store:
        assert "needs the command WAIT" in complaint(store.url, wait_replicas=1)
        assert "test write" not in str(asyncio.run(inspect_store(Config(redis_url=store.url))))


def test_a_start_during_a_failover_is_only_a_warning():
    with RedisProcess("--replicaof", "127.0.0.1", free_port()) as store:
        warnings = asyncio.run(inspect_store(Config(redis_url=store.url, wait_replicas=1)))
    assert "Redis is a replica" in warnings[0]


def test_the_command_prints_the_line_and_exits(sentinel_backend):
    url = sentinel_backend.store.url.replace("://", f"://banditd:{SECRET}@")
    command = [*BANDITD, "serve", "--port", str(free_port()), "--redis-url", url]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 1
    assert "user or password" in line
    assert SECRET not in line


def test_no_secret_is_shown_while_the_store_fails():
    key = f"{SECRET}-admin-key-of-some-length"
    with RedisProcess() as store:
        env = {
            "BANDITD_REDIS_URL": limited_url(store.url, [store]),
            "BANDITD_ADMIN_KEY": key,
            "BANDITD_LOG_LEVEL": "debug",
        }
        with (
            AgentProcess(env=env) as agent,
            httpx.Client(base_url=agent.url, headers={"authorization": f"Bearer {key}"}) as http,
        ):
            answers = [http.post("/experiments", json={"name": NAME, "arms": ["a"]})]
            answers.append(http.get("/experiments", headers={"authorization": f"Bearer {key}x"}))
            store.restart()  # which forgets the user
            answers.append(http.post("/choose", json={"experiment": NAME}))
            store.stop()
            answers += [http.get("/readyz"), http.get("/metrics")]
            agent.stop()
            assert [answer.status_code for answer in answers[:4]] == [201, 401, 503, 503]
            assert "AuthenticationError" in agent.output
            assert SECRET not in agent.output + "".join(answer.text for answer in answers)

"""The outbox, and the posts that empty it."""

import ssl
import threading
from contextlib import contextmanager

import httpx
import pytest

from agent.process.config import Config, signing_key
from agent.store.keys import shard_key, shard_of
from agent.watching.webhook import Webhook
from tests.agent.rig import NAME
from tests.processes import AgentProcess, free_port, wait_until
from tests.receiver import SECRET, Receiver
from tests.scrapes import samples


@contextmanager
def posting(rig, url):
    """A worker with a webhook, and a function that posts all that is due."""
    worker, webhook = (
        rig.worker(webhook=url, webhook_secret=SECRET),
        Webhook(url, signing_key(SECRET)),
    )

    def send():
        while rig.run(webhook.send_next(worker.store.queues, shard_of(NAME))) == 0:
            pass

    yield worker, send
    rig.run(webhook.close())
    for key in "outbox", "deliveries":
        rig.redis.delete(shard_key(rig.prefix, shard_of(NAME), key))


def outbox(worker):
    found = samples(worker.get("/metrics"))
    counts = {
        r: found["banditd_webhook_deliveries_total", r] for r in ("delivered", "failed", "dropped")
    }
    return {"waiting": found["banditd_webhook_outbox",], **counts}


def test_each_event_is_posted_in_order_even_after_a_delete(rig):
    with Receiver() as receiver, posting(rig, receiver.url) as (worker, send):
        worker.create(arms=["按鈕", "b"])
        worker.update(finished="按鈕")
        events = [event | {"experiment": NAME} for event in worker.events()]
        worker.delete(f"/experiments/{NAME}")
        send()
        assert receiver.posts == events
        assert outbox(worker) == {"waiting": 0, "delivered": 3, "failed": 0, "dropped": 0}


@pytest.mark.parametrize("status", [500, 404, 302])
def test_a_refused_event_is_tried_ever_more_rarely(redis_rig, status, caplog):
    with Receiver(lambda _: status) as receiver, posting(redis_rig, receiver.url) as (worker, send):
        worker.create()
        for seconds, posts in (0, 1), (100, 2), (40, 2), (20, 3):
            redis_rig.advance(seconds)
            send()
            assert len(receiver.posts) == posts
        receiver.answer = lambda _: 200
        redis_rig.advance(100)
        send()
        assert outbox(worker) == {"waiting": 0, "delivered": 1, "failed": 3, "dropped": 0}
    assert f"it answered {status}" in caplog.text
    assert "private" not in caplog.text


def test_a_dead_receivers_outbox_is_capped_and_given_up_on(redis_rig, monkeypatch):
    monkeypatch.setattr("agent.watching.webhook.AFTER_FAILURE", 0)
    with posting(redis_rig, f"http://127.0.0.1:{free_port()}/") as (worker, send):
        worker.create()
        for size in range(1, 510):
            worker.update(log_size=size)
        assert outbox(worker) == {"waiting": 500, "delivered": 0, "failed": 0, "dropped": 10}
        redis_rig.advance(4 * 86_400)
        send()
        assert outbox(worker) == {"waiting": 0, "delivered": 0, "failed": 0, "dropped": 510}


def test_with_no_webhook_there_is_no_outbox(rig):
    rig.create()
    assert rig.keys("*:outbox") == []
    assert ("banditd_webhook_outbox",) not in samples(rig.get("/metrics"))


def test_an_agent_decides_and_finishes_while_its_receiver_hangs():
    gate = threading.Event()
    with (
        Receiver(lambda _: gate.wait(60) and 200) as receiver,
        AgentProcess(
            "--memory", "--webhook", receiver.url, env={"BANDITD_WEBHOOK_SECRET": SECRET}
        ) as agent,
        httpx.Client(base_url=agent.url, timeout=30) as http,
    ):
        http.post("/experiments", json={"name": NAME, "arms": ["a", "b"], "goal": "decide"})
        wait_until(lambda: receiver.posts)
        made = http.post("/choose/batch", json={"requests": [{"experiment": NAME}] * 100}).json()
        rewards = [
            {"decision_id": d["decision_id"], "reward": d["arm"] == "b"} for d in made["results"]
        ]
        http.post("/observe/batch", json={"requests": rewards})
        wait_until(lambda: http.get(f"/experiments/{NAME}").json()["finished"] == "b")
        assert not receiver.taken
        gate.set()
        wait_until(lambda: "finished" in [event["type"] for event in receiver.taken.values()])


@pytest.mark.parametrize(
    ("url", "secret", "words"),
    [
        ("example.com/private", SECRET, "a whole URL"),
        ("ftp://example.com/private", SECRET, "a whole URL"),
        ("https://me:private@example.com", SECRET, "user and password"),
        ("https://example.com/private", None, "needs one in base64"),
        ("https://example.com/private", "private words!", "needs one in base64"),
    ],
)
def test_a_bad_url_or_secret_is_refused_and_not_shown(url, secret, words):
    with pytest.raises(ValueError, match=words) as refusal:
        Config(webhook=url, webhook_secret=secret)
    assert "private" not in str(refusal.value)


def test_a_tls_error_is_a_failed_post(redis_rig, monkeypatch):
    def refuse(*_, **__):
        raise ssl.SSLError("certificate required")

    monkeypatch.setattr("httpcore.AsyncConnectionPool.stream", refuse)
    with posting(redis_rig, f"https://127.0.0.1:{free_port()}/") as (worker, send):
        worker.create()
        send()
        assert outbox(worker) == {"waiting": 1, "delivered": 0, "failed": 1, "dropped": 0}

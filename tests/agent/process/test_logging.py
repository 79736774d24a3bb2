import asyncio
import json
import logging
import socket

import httpx
import pytest
import uvicorn

from agent.process.config import Config
from agent.process.logging import Lines, not_cut_off
from tests.processes import AgentProcess

HOSTILE = 'a\n{"level": "error"}\x1b[2J\u2028\u202e'


def line(message, error=None, **config):
    failure = error and (type(error), error, None)
    record = logging.LogRecord("banditd", logging.ERROR, "", 0, "%s", (message,), failure)
    return Lines(Config(**config)).format(record)


@pytest.mark.parametrize("form", ["json", "text"])
def test_an_event_is_one_printable_line_with_no_secret(form):
    url = "redis+sentinel://me:p%40ss@h1:1,h2:2/main?sentinel_password=watch"
    error = ValueError(f"{url} p@ss k3y k3y-two")
    text = line(HOSTILE, error, log_format=form, redis_url=url, app_key="k3y,k3y-two")
    assert text.isprintable()
    assert "ValueError: redis+sentinel://me:***@h1:1,h2:2/main?sentinel_password=*** ***" in text
    assert not any(secret in text for secret in ("p@ss", "k3y", "two"))


def test_json_keeps_the_text():
    assert json.loads(line(HOSTILE))["message"] == HOSTILE


def test_every_process_logs_json_and_no_line_is_for_one_request(redis_url):
    options = "--redis-url", redis_url, "--workers", 2
    with AgentProcess(*options, env={"BANDITD_LOG_LEVEL": "info"}) as agent:
        for _ in range(10):
            with socket.create_connection(("127.0.0.1", agent.port), 10) as client:
                client.sendall(b"not HTTP\r\n\r\n")
                assert b" 400 " in client.recv(100)
        assert httpx.get(f"{agent.url}/healthz").status_code == 200
        assert agent.stop() == 0
        lines = agent.output.splitlines()
    banner = ("banditd is", "Access:", "Store:", "Create an", "  ")
    events = [json.loads(text) for text in lines if text and not text.startswith(banner)]
    assert {tuple(event) for event in events} == {("time", "level", "logger", "pid", "message")}
    assert len({event["pid"] for event in events if event["level"] == "info"}) == 3
    assert 1 <= sum("Invalid HTTP" in event["message"] for event in events) <= 2
    assert not any("healthz" in text for text in lines)


def test_a_request_that_outlasts_a_stop_leaves_one_line_and_no_traceback(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("uvicorn.error"), "filters", [not_cut_off])

    async def endless(scope, receive, send):
        server.should_exit = True
        await asyncio.Event().wait()

    options = {"lifespan": "off", "ws": "none", "log_config": None, "timeout_graceful_shutdown": 0}
    server = uvicorn.Server(uvicorn.Config(endless, **options))
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname(), 10) as client,
    ):
        client.sendall(b"GET / HTTP/1.1\r\n\r\n")
        asyncio.run(server.serve([listener]))
    [message] = caplog.messages
    assert "Cancel 1 running task" in message

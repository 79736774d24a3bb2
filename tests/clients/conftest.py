import asyncio
import contextlib

import pytest

from banditd_client import AsyncClient, Client


class Awaited:
    """An `AsyncClient` called like a `Client`, so that one test covers both."""

    def __init__(self, client, runner):
        self.client, self.runner = client, runner

    def __getattr__(self, name):
        return lambda *args, **kwargs: self.runner.run(getattr(self.client, name)(*args, **kwargs))


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    with contextlib.ExitStack() as stack:

        def connect(url, **options):
            if request.param == "blocking":
                return stack.enter_context(Client(url, **options))
            client = Awaited(AsyncClient(url, **options), stack.enter_context(asyncio.Runner()))
            stack.callback(client.aclose)
            return client

        yield connect

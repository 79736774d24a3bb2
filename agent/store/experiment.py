"""A worker's copy of one experiment. It is only ever a guess, which each script checks."""

import time
from collections.abc import Awaitable

from agent.model.errors import ApiError
from agent.model.experiment import Experiment, Record
from agent.model.snapshot import Guard, Reply
from agent.model.view import View
from agent.store.store import Store


class Mirror:
    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.view: View | None = None
        self._clock_offset = 0.0

    def now(self) -> int:
        """Our best guess at the store's clock, in milliseconds."""
        return int(time.monotonic() * 1000 + self._clock_offset)

    async def refresh(self) -> View:
        known = self.view
        _, view = await self.ask(
            self.store.read(self.name, known.guard if known else Guard()), known
        )
        return view

    async def ask(self, call: Awaitable[Reply], sent: View | None) -> tuple[Reply, View]:
        """Make a call that is guarded by `sent`, and learn from it. Gives the view to use next."""
        try:
            reply = await call
        except ApiError as error:
            if error.code == "unknown_experiment":
                self.view = None
            raise
        if reply.now:
            self._clock_offset = reply.now - time.monotonic() * 1000
        if snapshot := reply.snapshot:
            if snapshot.record or sent is None:
                experiment = Experiment(Record.model_validate_json(snapshot.record))
            else:
                experiment = sent.experiment
            self.view = sent = View(experiment, snapshot)
        assert sent is not None  # an empty guard always gets a snapshot
        return reply, sent

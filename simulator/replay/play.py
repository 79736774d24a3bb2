"""Playing runs against an agent over HTTP, which is told nothing but the chosen cells."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from banditd_client import (
    ApiError,
    BanditdError,
    Choose,
    Client,
    Decision,
    ExperimentExists,
    NoAnswer,
    Observe,
    Overloaded,
    StoreUnavailable,
    UnknownExperiment,
    Unreachable,
)
from simulator.amounts.audit import miscounted
from simulator.replay.runs import Run

T = TypeVar("T")

BATCH_LIMIT = 1_000
CONTEXT_BATCH_LIMIT = 6  # so that even the longest contexts fit the agent's 1 MiB for a body
PATIENCE_SECONDS = 60.0
POLL_SECONDS = 0.2
MAX_SETBACKS = 20
OUTAGES = (Unreachable, NoAnswer, StoreUnavailable, Overloaded)


class ReplayFailed(Exception):
    """The replay cannot go on, or its figures cannot be trusted."""


class Replay:
    """One seeded experiment for each run, under a prefix that no other replay has."""

    def __init__(
        self,
        client: Client,
        runs: Sequence[Run],
        *,
        stepwise: bool = False,
        patience: float = PATIENCE_SECONDS,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.prefix = f"replay-{secrets.token_hex(6)}-"
        self._client = client
        self._runs = {
            f"{self.prefix}{index}-seed{run.seed}-{run.policy.settings['name']}": run
            for index, run in enumerate(runs)
        }
        self._stepwise = stepwise
        self._patience = patience
        self._notify = notify
        self._setbacks: Counter[str] = Counter()

    def play(self, on_progress: Callable[[int], None] = lambda _: None) -> None:
        """Finish every run, reporting the number of decisions made after each round."""
        for name in self._runs:
            self._create(name)
        with_context = any(run.context() for run in self._runs.values())
        size = 1 if self._stepwise else CONTEXT_BATCH_LIMIT if with_context else BATCH_LIMIT
        while names := [name for name, run in self._runs.items() if not run.finished]:
            for start in range(0, len(names), size):
                self._step(names[start : start + size])
            on_progress(sum(len(run.actions) for run in self._runs.values()))
        self._audit()

    def remove_experiments(self) -> None:
        # Ask the agent what exists, and ask twice: an interrupted create may land late.
        for _ in range(2):
            for experiment in list(self._client.list_experiments(self.prefix)):
                self._delete(experiment["name"])

    def _create(self, name: str) -> None:
        run = self._runs[name]
        create = partial(self._client.create_experiment, name, list(run.arms), **run.settings())
        # The name is ours alone, so if it is taken, an attempt whose answer was lost took it.
        with suppress(ExperimentExists):
            self._patiently(create)

    def _delete(self, name: str) -> None:
        with suppress(UnknownExperiment):
            self._patiently(partial(self._client.delete_experiment, name))

    def _step(self, names: Sequence[str]) -> None:
        observes, unanswered = [], []
        for name, answer in zip(names, self._choose(names), strict=True):
            if isinstance(answer, Decision):
                run = self._runs[name]
                reward = run.pull(run.arms.index(answer.arm))
                observes.append(Observe(answer.decision_id, reward, arm=answer.arm))
            elif isinstance(answer, OUTAGES):
                unanswered.append((name, answer))
            else:
                raise answer
        if observes:
            self._patiently(partial(self._observe, observes))
        if unanswered:
            time.sleep(POLL_SECONDS)  # lets a choose that is still on its way reach the counts
        for name, error in unanswered:
            self._recover(name, error)

    def _choose(self, names: Sequence[str]) -> Sequence[Decision | BanditdError]:
        asked = [(name, self._runs[name].context()) for name in names]
        try:
            if self._stepwise:
                return [self._client.choose(name, context=context) for name, context in asked]
            return self._client.choose_batch(Choose(name, context=each) for name, each in asked)
        except OUTAGES as error:
            return [error] * len(names)

    def _observe(self, observes: Sequence[Observe]) -> None:
        if self._stepwise:
            for each in observes:
                assert each.reward is not None
                self._client.observe(each.decision_id, each.reward, arm=each.arm)
            return
        for answer in self._client.observe_batch(observes):
            if isinstance(answer, ApiError):
                raise answer

    def _recover(self, name: str, error: BanditdError) -> None:
        """Make a run whose choose went unanswered safe to choose for again.

        If the agent did issue that decision, its id is lost and the seeded stream has moved on.
        A new experiment with the same seed retraces the run.
        """
        run = self._runs[name]
        state = self._patiently(partial(self._client.get_experiment, name))
        self._setbacks[name] += 1
        if self._setbacks[name] > MAX_SETBACKS:
            raise ReplayFailed(f"chooses for {name} keep going unanswered: {error}")
        if sum(arm["decisions"] for arm in state["arms"]) != len(run.actions):
            self._delete(name)
            self._create(name)
            run.actions.clear()

    def _audit(self) -> None:
        """The agent must have counted what was played, no more and no less."""
        listed = self._patiently(lambda: list(self._client.list_experiments(self.prefix)))
        counted = {
            each["name"]: [
                [arm["decisions"], arm["successes"], arm["failures"]] for arm in each["arms"]
            ]
            for each in listed
        }
        for name, run in self._runs.items():
            if run.cap:
                state = self._patiently(partial(self._client.get_experiment, name))
                if fault := miscounted(run, state["arms"]):
                    raise ReplayFailed(f"for {name}, {fault}")
                continue
            played = [[n, wins, n - wins] for n, wins in zip(*run.arm_counts(), strict=True)]
            if counted.get(name) != played:
                raise ReplayFailed(
                    f"the agent's decisions, successes and failures by arm for {name} are "
                    f"{counted.get(name)}, but {played} were played"
                )

    def _patiently(self, request: Callable[[], T]) -> T:
        """Repeat a request that is safe to repeat until the agent is back, or patience ends."""
        deadline = None
        while True:
            try:
                return request()
            except OUTAGES as error:
                if deadline is None:
                    deadline = time.monotonic() + self._patience
                    self._notify(f"{error}; waiting up to {self._patience:g} s")
                if time.monotonic() >= deadline:
                    raise ReplayFailed(f"gave up after {self._patience:g} s: {error}") from error
            time.sleep(POLL_SECONDS)

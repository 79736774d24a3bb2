"""A made-up front page for a live agent: stories are published, read and expire."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle
from typing import Any

from banditd_client import ApiError, Client, InvalidRequest, Observe, Rank, UnknownExperiment

EXPERIMENT = "front-page"
TOPICS = {"council": 0.04, "storm": 0.30, "markets": 0.08, "cup": 0.20, "recipe": 0.13}
EXPOSURE = (1.0, 0.7, 0.5, 0.35)
STORIES = 9  # at a time; not a multiple of the topics, so that their mix changes
PUBLISH_SECONDS = 10
READERS_PER_TICK = 30
STORY = (
    f"a list of {len(EXPOSURE)} from {STORIES} stories, "
    f"with a new one every {PUBLISH_SECONDS} s as the oldest expires"
)


class Newsroom:
    def __init__(self, client: Client, name: str = EXPERIMENT, seed: int | None = None) -> None:
        """Creates the experiment."""
        self._client, self._name = client, name
        self._random = random.Random(seed)
        self._names = (f"{topic}-{n}" for n, topic in enumerate(cycle(TOPICS), 1))
        self._next_edition: float = PUBLISH_SECONDS
        client.create_experiment(
            name,
            [self._story(editions) for editions in range(1, STORIES + 1)],
            positions=len(EXPOSURE),
            holdout=0.1,
            seed=seed,
        )

    def tick(self, now: float) -> None:
        """Publish a story if one is due, then send one round of readers, `now` seconds in."""
        if now >= self._next_edition:
            self._next_edition = (now // PUBLISH_SECONDS + 1) * PUBLISH_SECONDS
            with suppress(UnknownExperiment, InvalidRequest):  # somebody deleted it, or filled it
                self._client.update_experiment(self._name, arms=[self._story(STORIES)])
        pages = self._client.rank_batch([Rank(self._name)] * READERS_PER_TICK)
        rewards = [
            Observe(decision, int(self._random.random() < _rate(decision.arm) * exposure))
            for page in pages
            if not isinstance(page, ApiError)
            for decision, exposure in zip(page, EXPOSURE, strict=False)
        ]
        if rewards:
            self._client.observe_batch(rewards)

    def _story(self, editions: int) -> dict[str, Any]:
        expires_at = datetime.now(UTC) + timedelta(seconds=editions * PUBLISH_SECONDS)
        return {"name": next(self._names), "expires_at": expires_at}


def _rate(story: str) -> float:
    """An arm that somebody has added gets the average."""
    return TOPICS.get(story.partition("-")[0], sum(TOPICS.values()) / len(TOPICS))

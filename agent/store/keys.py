"""Every key of an experiment, and every field of its state. docs/storage.md says what they hold.

Deleting, expiring, backing up, restoring and a restore's checks all follow from these tables.
"""

import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from agent.model.context.declaration import MOST_FEATURES
from agent.store import checks, context_checks, harm_checks
from agent.store.checks import LIMIT, integers, real, whole

# Experiments are dealt over this many hash tags, each with its own list of names, so that
# creating or deleting one is a single script on a cluster too. Part of every format.
SHARDS = 128

Check = Callable[..., bool]
ContextCheck = Callable[..., bool]  # given a `context_checks.Shape` in the place of the arms


class Key(NamedTuple):
    suffix: str  # with # for a number
    type: Literal["string", "hash", "zset", "list"]
    # Tests one entry of a backup, given the number of arms. The first two keys travel apart.
    # Where reward types differ, there is a test for each type that has the key.
    check: Check | dict[str, Check] | None
    listed_by: str = ""  # for numbered keys, the Lua module whose `list_keys` finds them
    since: int = 1  # the oldest format whose agents leave it intact
    # A key that was added to a format is unknown to its first agents, whose deletes leave it
    # behind. So it expires this many days after it was last renewed, and is harmless when stale.
    days: int = 0
    backed_up: bool = True
    with_context: ContextCheck | None = None  # in the place of `check`, if there are features
    # What its entries refer to, and so what its check is given the number of.
    by: Literal["arms", "seats", "cells"] = "arms"


KEYS = (
    Key("state", "hash", None),
    Key("record", "string", None),
    Key("counts", "string", checks.counts),
    Key("about", "string", checks.text, since=2),
    Key("departed", "string", lambda _, packed: checks.counts(1, packed), since=2),
    Key("departed_names", "zset", checks.departed_name, since=2, by="seats"),
    Key("cells", "string", {"binary": checks.counts}, since=2, by="cells"),
    Key("stream", "string", checks.stream),
    Key("cohorts", "zset", lambda *entry: checks.own_score(*entry) and whole(entry[1], 10**11)),
    Key(
        "cohort:#",
        "hash",
        {"binary": checks.cohort_field, "amount": checks.amount_cohort_field},
        "windows",
        by="seats",
    ),
    Key("lane:#:#", "string", checks.lane, "windows"),
    Key("units", "zset", lambda _, generation, written: whole(generation) and whole(written)),
    Key("units:#", "hash", checks.tickets, "units", by="seats"),
    Key("owners:#", "hash", checks.owner, "windows", by="seats"),
    Key("events", "zset", checks.own_score, days=200),
    Key(
        "events:#",
        "hash",
        {"binary": checks.event, "amount": checks.amount_event},
        "events",
        by="seats",
    ),
    Key("shown", "string", lambda arms, packed: integers(packed, arms), by="cells"),
    Key("buckets", "hash", checks.bucket, by="cells"),
    Key("delays", "string", lambda _, packed: integers(packed, 256)),
    Key("faded", "hash", {"binary": checks.faded, "amount": checks.amount_faded}, by="cells"),
    Key("weights", "hash", {"binary": checks.weight}),
    Key("failures", "hash", {"binary": checks.failure_weight}, days=3650),
    Key("recent", "hash", None, days=30, backed_up=False),
    Key("lift", "string", lambda _, packed: checks.counts(2, packed)),
    Key("history", "hash", lambda arms, time, packed: whole(time) and checks.counts(arms, packed)),
    Key("log", "list", checks.LOG_ROW, with_context=context_checks.log_row, by="seats"),
    Key("segments", "zset", checks.own_score, since=2),
    Key(
        "log:#",
        "list",
        checks.LOG_ROW,
        "segments",
        since=2,
        with_context=context_checks.log_row,
        by="seats",
    ),
    Key("totals:#", "hash", {"amount": checks.total}, "windows", since=2),
    Key("amounts", "string", {"amount": checks.amounts}, since=2),
    Key("follow_ups", "string", {"amount": checks.follow_ups}, since=2),
    Key("moments", "hash", {"amount": checks.moments}, since=2),
    Key("lift_amounts", "string", {"amount": checks.lift_amounts}, since=2),
    Key("past_amounts", "hash", {"amount": checks.past_amounts}, since=2),
    Key("contexts:#", "hash", None, "windows", since=2, with_context=context_checks.context),
    Key("waiting:#", "list", None, "context/silence", since=2, with_context=context_checks.stamp),
    Key("lessons", "list", None, since=2, with_context=context_checks.lesson),
    Key("model", "list", None, since=2, with_context=context_checks.piece),
    Key("next_model", "list", None, since=2, days=1, backed_up=False),
    Key("journal", "list", checks.journal_entry, days=3650),
    Key("watch", "string", checks.memory, days=3650),
    Key("harms", "hash", harm_checks.totals, since=2),
    Key("harm_bets", "hash", harm_checks.bets, since=2),
    Key("harms:#", "hash", harm_checks.ledger_entry, "harms/keys", since=2),
    Key("harm_events", "zset", checks.own_score, since=2, days=200),
    Key("harm_events:#", "hash", checks.amount_event, "harms/keys", since=2, by="seats"),
)

# The fields of `state` that belong in a backup, besides those that follow from the record.
# Format 1's agents back up every field that they find, so a plain experiment may get no new one.
STATE_FIELDS: dict[str, Callable[[bytes], bool]] = {
    **dict.fromkeys(["format", "issued", "evidence", "evidence_at", "late", "expires"], whole),
    **dict.fromkeys(["next_close", "generation", "next_free", "last_issue", "next_point"], whole),
    **dict.fromkeys(["verdict_since", "verdict_position", "lift_since", "lift_position"], whole),
    **dict.fromkeys(["fade_since", "sealed", "moments_position", "lessons", "checkpoint"], whole),
    **dict.fromkeys(["harms_since", "harms_position", "harmed", "handed", "erased"], whole),
    **dict.fromkeys(["fade_level", "fade_base", "lift_holdout"], partial(real, low=0, high=LIMIT)),
    **dict.fromkeys(["turn", "fade_past"], lambda _: True),
    "crowded": lambda value: all(whole(index, MOST_FEATURES) for index in value.split(b" ")),
    "history_spacing": lambda value: whole(value) and int(value) >= 1000,
}

_PATTERNS = [(re.compile(key.suffix.replace("#", checks.WHOLE)), key) for key in KEYS]


def key_with(suffix: str) -> Key | None:
    return next((key for pattern, key in _PATTERNS if pattern.fullmatch(suffix)), None)


def shard_of(name: str) -> int:
    return zlib.crc32(name.encode()) % SHARDS


def shard_key(prefix: str, shard: int, rest: str) -> str:
    return f"{prefix}:{{{shard}}}:{rest}"


def state_key(prefix: str, name: str) -> str:
    """A script on an experiment is given this key, and derives the others from it."""
    return shard_key(prefix, shard_of(name), f"{name}:state")

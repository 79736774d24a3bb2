"""What an error from Redis means, in words that a caller may be shown."""

import re

from redis import exceptions


class NotReplicated(exceptions.RedisError):
    """The master has the write, and too few replicas have confirmed it."""


REPLICA = "Redis is a replica, and no master has taken its address"
REFUSED = "Redis refuses a command or a key that banditd needs"
UNEXPECTED = "Redis answered with an error, which is in the agent's log"

_BY_CODE = {
    "OOM": "Redis is full",
    "MISCONF": "Redis cannot write to its disk",
    "NOREPLICAS": "Redis has fewer replicas than its min-replicas-to-write",
    "BUSY": "Redis is busy with a long script",
    "LOADING": "Redis is loading its data",
    "CLUSTERDOWN": "Redis's cluster is down",
    "READONLY": REPLICA,
    "MASTERDOWN": REPLICA,
    "UNBLOCKED": REPLICA,  # it was demoted during a WAIT
    "NOPERM": REFUSED,
}
# These have only the code ERR.
_BY_WORDING = {
    re.compile("WAIT cannot be used with replica"): REPLICA,
    re.compile(
        r"ACL failure|user executing the script|unknown (\w+ )?command|undeclared key", re.I
    ): REFUSED,
}


def cause_of(error: Exception) -> str:
    if cause := _BY_CODE.get(getattr(error, "status_code", "")):
        return cause
    if isinstance(error, NotReplicated):
        return "too few of Redis's replicas confirmed the write"
    if isinstance(error, exceptions.AuthenticationError):
        return "Redis refuses the agent's user or password"
    if isinstance(error, exceptions.AskError | exceptions.TryAgainError):
        return "Redis is moving a slot"
    if isinstance(error, exceptions.ResponseError):
        worded = (cause for words, cause in _BY_WORDING.items() if words.search(str(error)))
        return next(worded, UNEXPECTED)
    return "Redis is not taking requests"

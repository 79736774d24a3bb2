"""The Lua scripts, each put together from the files that it needs."""

import hashlib
from importlib.resources import files

# WAIT covers only what its own connection wrote. A resend that finds its work done writes nothing,
# so this adds a write that the replicas can only confirm after all that came before it.
_CONFIRMABLE = b"""local reply = (function() %s
end)()
redis.call('SET', KEYS[1] .. ':confirm', 1)
redis.call('DEL', KEYS[1] .. ':confirm')
return reply"""


class Source:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self.sha = hashlib.sha1(text, usedforsecurity=False).hexdigest().encode()


class Script:
    """`writes` marks one whose answer promises that something is stored."""

    def __init__(self, *parts: str, writes: bool = False) -> None:
        folder = files("agent.store") / "lua"
        paths = [
            *(folder / "lib" / f"{part}.lua" for part in parts[:-1]),
            folder / f"{parts[-1]}.lua",
        ]
        self.plain = Source(b"\n".join(path.read_bytes() for path in paths))
        self.confirmable = Source(_CONFIRMABLE % self.plain.text) if writes else None


_EXPERIMENT = ("experiment", "cohorts", "units", "lifetime", "fading", "delay", "history", "log")

READ = Script(*_EXPERIMENT, "view", "read")
INSPECT = Script(*_EXPERIMENT, "view", "inspect")
READ_LOG = Script(*_EXPERIMENT, "view", "read_log")
CHOOSE = Script(*_EXPERIMENT, "view", "choose", writes=True)
OBSERVE = Script(*_EXPERIMENT, "view", "observe", writes=True)
RECALL = Script(*_EXPERIMENT, "view", "recall", writes=True)
SAVE = Script(*_EXPERIMENT, "save", writes=True)
DELETE = Script(*_EXPERIMENT, "delete", writes=True)
NAMES = Script("names")
PROBE = Script("probe", writes=True)

"""The Lua scripts, each put together from the files that it needs."""

import hashlib
from importlib.resources import files


class Script:
    def __init__(self, *parts: str) -> None:
        folder = files("agent.store") / "lua"
        self.source = b"\n".join((folder / f"{part}.lua").read_bytes() for part in parts)
        self.sha = hashlib.sha1(self.source, usedforsecurity=False).hexdigest().encode()


_EXPERIMENT = ("prelude", "cohorts", "units", "lifetime", "fading", "evidence", "records", "log")

READ = Script(*_EXPERIMENT, "view", "read")
INSPECT = Script(*_EXPERIMENT, "view", "inspect")
READ_LOG = Script(*_EXPERIMENT, "view", "read_log")
CHOOSE = Script(*_EXPERIMENT, "view", "choose")
OBSERVE = Script(*_EXPERIMENT, "view", "observe")
RECALL = Script(*_EXPERIMENT, "view", "recall")
SAVE = Script(*_EXPERIMENT, "save")
DELETE = Script(*_EXPERIMENT, "delete")
NAMES = Script("names")
PROBE = Script("probe")

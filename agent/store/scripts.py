"""The Lua scripts, each put together with the modules that it requires.

Redis has no `require`, so we supply one. A module runs when it is first required, and so a script
pays only for the features that its experiment uses. A module that is marked `SHARED` runs once for
all the experiments of a joined call, so it must keep nothing of any one in a local.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from agent.model.rewards import REWARD_MODELS
from agent.store.formats import NEWEST_FORMAT
from agent.store.keys import KEYS
from agent.store.redis.link import Script, Source

# Their answers promise that something is stored. A restore's last step checks those before it.
WRITES = frozenset(
    {"choose", "observe", "lone", "observe_amounts", "observe_harms", "recall", "hand_over"}
    | {"save", "announce", "delete", "erase", "publish", "probe"}
)

JOINED = frozenset({"choose", "observe", "lone", "observe_amounts", "recall"})
SHARED = "-- Shared by the experiments of one call."

_USUALLY_LOADED = 16  # modules, for which the table starts with room
_UNSHARED = "unshared[#unshared + 1] = name\n"
_REQUIRED = re.compile(r"require\('([\w/]+)'\)")
# One function holds all the modules, since Lua would make a closure for each on every call.
_REQUIRE = """local loaded, unshared, require = { %s }, {}
local function make(name)
%s
end
function require(name)
  local module = loaded[name]
  if not module then
    module = make(name)
    loaded[name] = module
  end
  return module
end
"""
# agent/store/redis/joining.py has the form of a joined call.
_JOINABLE = """local ALL_KEYS, ALL, KEYS, ARGV = KEYS, ARGV, KEYS, ARGV
%s
if ALL[1] ~= '*' then return main() end
local function next_call()
  for i, name in ipairs(unshared) do loaded[name], unshared[i] = nil, nil end
  %s
  return main()
end
local replies, at = {}, 2
KEYS = {}
for i, key in ipairs(ALL_KEYS) do
  local last = at + ALL[at]
  KEYS[1], ARGV, at = key, { unpack(ALL, at + 1, last) }, last + 1
  local is_done, reply = pcall(next_call)
  if not is_done then reply = { err = tostring(type(reply) == 'table' and reply.err or reply) } end
  replies[i] = reply
end
return replies"""
_TURN_TO_NEXT = "if loaded.experiment then loaded.experiment.open() end"
# WAIT covers only what its own connection wrote. A resend that finds its work done writes nothing,
# so this adds a write that the replicas can only confirm after all that came before it.
_CONFIRMABLE = """local reply = (function() %s
end)()
redis.call('SET', KEYS[1] .. ':confirm', 1)
redis.call('DEL', KEYS[1] .. ':confirm')
return reply"""


class Scripts(dict[str, Script]):
    """By the name of their file."""

    def __init__(self) -> None:
        self._clock = _module("clock")

    def use_clock(self, module: str) -> None:
        """Put other Lua in the place of lib/clock.lua, as tests and benchmarks do."""
        self._clock = module
        self.clear()

    def assemble(self, main: str) -> str:
        modules: dict[str, str] = {}
        wanted = _REQUIRED.findall(main)
        while wanted:
            if (name := wanted.pop()) not in modules:
                modules[name] = self._clock if name == "clock" else _module(name)
                wanted += _REQUIRED.findall(modules[name])
        names = "".join(f"['{name}'] = nil, " for name in list(modules)[:_USUALLY_LOADED])
        bodies = (
            f"if name == '{name}' then\n{'' if SHARED in text else _UNSHARED}{text}\nend\n"
            for name, text in modules.items()
        )
        return _REQUIRE % (names, "".join(bodies)) + main

    def __missing__(self, name: str) -> Script:
        text = _file("agent.store", f"lua/{name}.lua")
        if name in JOINED:
            turn = "" if name == "lone" else _TURN_TO_NEXT  # it seldom needs the whole state
            text = _JOINABLE % (self.assemble(f"local function main()\n{text}\nend"), turn)
        else:
            text = self.assemble(text)
        confirmable = _source(_CONFIRMABLE % text) if name in WRITES else None
        self[name] = Script(_source(text), confirmable, name in JOINED)
        return self[name]


@cache
def _module(name: str) -> str:
    """A file of lua/lib or of a reward model, or something that is declared in Python."""
    if name == "formats":
        return f"{SHARED}\nreturn {{ NEWEST = {NEWEST_FORMAT} }}"
    if name == "declared_keys":
        return _declared_keys()
    if name == "rewards":
        return _reward_models()
    if name.startswith("rewards/"):
        _, kind, module = f"{name}/sums".split("/")[:3]
        return _sized(_file(f"agent.model.rewards.{kind}", f"{module}.lua"))
    return _sized(_file("agent.store", f"lua/lib/{name}.lua"))


def _sized(module: str) -> str:
    """Name a module's functions where its table is made. Lua is slow to grow a table."""
    table = module.split()[-1]
    names = "".join(f"{name} = nil, " for name in re.findall(rf"function {table}\.(\w+)", module))
    return module.replace(f"local {table} = {{", f"local {table} = {{ {names}", 1)


def _declared_keys() -> str:
    def table(entries: Iterable[str]) -> str:
        return f"{{ {', '.join(entries)} }}"

    named = [key for key in KEYS if not key.listed_by]
    listers = sorted({f"require('{key.listed_by}')" for key in KEYS if key.listed_by})
    parts = {
        "FIXED": table(f"'{key.suffix}'" for key in named if not key.days),
        "LIFE": table(f"{key.suffix} = {key.days * 86_400_000}" for key in named if key.days),
        "LOCAL": table(f"{key.suffix} = true" for key in named if not key.backed_up),
        "SINCE": table(f"{key.suffix} = {key.since}" for key in named if key.since > 1),
        "listers": f"function() return {table(listers)} end",
    }
    return "return " + table(f"{name} = {value}" for name, value in parts.items())


def _reward_models() -> str:
    """The module of the experiment's own model. A state that names none is binary."""
    cases = (
        f"if kind == '{kind}' then return require('rewards/{kind}') end" for kind in REWARD_MODELS
    )
    state = "local state = require('experiment').state"
    kind = "local kind = state.reward_type or state.positions and 'ranked' or 'binary'"
    return "\n".join([state, kind, *cases])


@cache
def _file(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _source(text: str) -> Source:
    encoded = text.encode()
    return Source(encoded, hashlib.sha1(encoded, usedforsecurity=False).hexdigest().encode())


SCRIPTS = Scripts()
# Read now: after an upgrade in place, the files would no longer fit this process's Python.
for _path in files("agent.store").joinpath("lua").iterdir():
    if _path.is_file():
        SCRIPTS[_path.name.removesuffix(".lua")]

"""Lua is slow to compile a script, so the rigs of one process share that work."""

from functools import cache

from fakeredis import FakeRedis, FakeServer

from agent.store.scripts import Scripts
from benchmarks.clock import moved_clock

TAKE_OFFSET = "clock_offset = tonumber(table.remove(ARGV))\n"
EACH_CALL = "local function main()\n"  # how a script starts if its calls can be joined
_BYTECODE = {}


class MovableScripts(Scripts):
    """The agent's own until `move`. Then they take an offset in ms as one more argument."""

    moved = False

    def move(self):
        if not self.moved:
            self.moved = True
            self.clear()

    def assemble(self, main):
        return _assembled(main, self.moved)


@cache
def _assembled(main, moved):
    scripts = Scripts()
    if not moved:
        return scripts.assemble(main)
    scripts.use_clock(moved_clock("clock_offset"))
    start = len(EACH_CALL) if main.startswith(EACH_CALL) else 0
    return "local clock_offset\n" + scripts.assemble(main[:start] + TAKE_OFFSET + main[start:])


def send_offset(link, offset_ms):
    """Give each moved script that runs on this link what `offset_ms()` then returns."""

    def send(script, key, arguments, **how):
        if TAKE_OFFSET.encode() in script.plain.text:
            arguments = (*arguments, offset_ms())
        return type(link)._send(link, script, key, arguments, **how)

    link._send = send


def fake_server():
    """Left alone, fakeredis would compile a script each time that it runs."""
    server = FakeServer()
    with FakeRedis(server=server) as client:
        client.eval("return", 0)  # which starts its Lua
    server._lua_runtime = _FromBytecode(server._lua_runtime)
    return server


class _FromBytecode:
    def __init__(self, lua):
        self._lua = lua

    def __getattr__(self, name):
        return getattr(self._lua, name)

    def execute(self, script):
        if script not in _BYTECODE:
            _BYTECODE[script] = self._lua.eval("string.dump")(self._lua.compile(script))
        return self._lua.execute(_BYTECODE[script])

"""An agent whose clock can be moved: `python -m benchmarks.clock serve ...`.

It adds the milliseconds in `OFFSET_KEY` to Redis's own time, so it needs a single Redis and one
worker. Expiries stay as far from the moved clock as they would be from the true one.
"""

from agent.store.scripts import SCRIPTS, SHARED

OFFSET_KEY = "clock-offset"


def moved_clock(offset: str) -> str:
    """A Lua module for `Scripts.use_clock`. `offset` is a Lua expression, in milliseconds."""
    return f"""
        {SHARED}
        local time, offset = redis.call('TIME'), {offset}
        return {{
          now = time[1] * 1000 + math.floor(time[2] / 1000) + offset,
          for_expiry = function(moment) return moment - offset end,
        }}"""


if __name__ == "__main__":
    from banditd.main import main

    SCRIPTS.use_clock(moved_clock(f"tonumber(redis.call('GET', '{OFFSET_KEY}') or 0)"))
    main()

"""Run the released agent and client beside the current ones, and check that they work together."""

import argparse
import sys
from functools import partial

from tests.conftest import pytest_configure as forget_own_settings
from tests.processes import RedisProcess
from tests.upgrade import clients, rollout
from tests.upgrade.release import COMMIT, ReleaseUnavailable, fetch
from tests.upgrade.versions import RELEASED, Agent

say = partial(print, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.upgrade", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--times", type=int, default=10, help="how often each stage must see each kind of request"
    )
    options = parser.parse_args()
    if options.times < 1:
        parser.error("--times must be at least 1")
    forget_own_settings()
    say(f"The release is {COMMIT[:7]}; the seed is {options.seed}")
    try:
        fetch()
    except ReleaseUnavailable as error:
        sys.exit(str(error))
    traffic = rollout.run(options.seed, options.times, lambda line: say(f"  {line}"))
    say(f"  the released client's tests, on the current agent: {clients.released_client_tests()}")
    with RedisProcess() as store, Agent(RELEASED, "--redis-url", store.url) as agent:
        clients.current_client_calls(agent.url)
    say("  the current client works with the released agent")
    entries = traffic.entries
    outcomes = sum(entry.outcome is not None for entry in entries)
    say(
        f"Passed: {traffic.requests:,} requests, {len(entries):,} decisions and {outcomes:,} "
        "outcomes, with none failed, lost or doubled"
    )


if __name__ == "__main__":
    main()

"""Do faults to agents under traffic, and check their counts against the clients' ledger."""

import argparse
import gc
import os
import sys
from functools import partial

from tests.chaos.clients import PROMISED_SECONDS
from tests.chaos.scenarios import SCENARIOS, run
from tests.conftest import pytest_configure as forget_own_settings

LOSSY_REWARDS = 35_000  # its audit keeps every decision

say = partial(print, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--only", action="append", choices=SCENARIOS, help="may be repeated")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rewards", type=int, default=2_500_000, help="for each durable scenario")
    options = parser.parse_args()
    forget_own_settings()
    gc.set_threshold(100_000)  # a batch's objects are freed without it
    failed, total = False, 0
    for name in options.only or SCENARIOS:
        scenario = SCENARIOS[name]
        say(f"{name}, seed {options.seed}")
        rewards = min(options.rewards, LOSSY_REWARDS) if scenario.lossy else options.rewards
        try:
            outcome = run(scenario, options.seed, rewards, batch=1000, say=say)
        except AssertionError as error:
            say(f"  FAILED: {error}")
            failed = True
            continue
        say(f"  {outcome}; load {os.getloadavg()[0]:.1f}")
        if late := outcome.answers.late:
            outcome.problems.append(f"{late} requests took over {PROMISED_SECONDS} s")
        for problem in outcome.problems:
            say(f"  FAILED: {problem}")
        failed |= bool(outcome.problems)
        total += 0 if scenario.lossy else outcome.ledger.rewards
    say(f"{'FAILED' if failed else 'Passed'}, with {total:,} rewards on durable stores")
    spent = os.times()
    own, all_told = sum(spent[:2]), sum(spent[:4])
    say(f"{all_told:.0f} s of processor time, of which the clients and proxies took {own:.0f}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

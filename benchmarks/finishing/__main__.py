"""Races, guardrails and shifts. It exits with 1 if a target is missed.

python -m benchmarks.finishing [races] [guardrails] [shifts]
"""

import argparse
import asyncio
import sys

from benchmarks.finishing.guardrails import print_guardrails
from benchmarks.finishing.races import print_races
from benchmarks.finishing.shifts import HELD_OUT, TARGETED, print_shifts
from benchmarks.redis_server import scratch_redis


def races(share: float) -> bool:
    return print_races(round(2000 * share))


def guardrails(share: float) -> bool:
    with scratch_redis() as url:
        return asyncio.run(print_guardrails(url, round(300 * share)))


def shifts(share: float) -> bool:
    met = print_shifts("tuned on; decisions", TARGETED, round(200 * share))
    return print_shifts("held out; decisions", HELD_OUT, round(100 * share)) and met


def main() -> int:
    parts = {part.__name__: part for part in (races, guardrails, shifts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of runs")
    options = parser.parse_args()
    if not set(options.parts) <= set(parts) or options.share < 0.05:
        parser.error(f"the parts are {', '.join(parts)}, and --share is at least 0.05")
    results = [parts[name](options.share) for name in options.parts]
    print(f"Targets: {'met' if all(results) else 'MISSED'}.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

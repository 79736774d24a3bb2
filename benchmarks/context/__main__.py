"""The context model beside Vowpal Wabbit and LinUCB on labelled sets, and its regret on clicks.

Run `python -m benchmarks.context FILE...`. It exits with 1 if a target is missed. Each file is a
CSV, or .csv.gz, with a column named label. They need `pip install -e '.[benchmarks]'`.
"""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks.context.clicks import print_regrets
from benchmarks.context.labelled import MEAN_TARGET, MOST_BEHIND, print_rewards
from benchmarks.context.problems import HELD_OUT, TARGETED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="the five sets that have a target")
    parser.add_argument("--held-out", nargs="+", type=Path, default=[], help="sets without one")
    parser.add_argument("--seeds", type=int, default=3, help="for each labelled set")
    parser.add_argument("--runs", type=int, default=40, help="of each click problem; 0 for none")
    parser.add_argument("--seed", type=int, default=0, help="the first of those runs'")
    options = parser.parse_args()
    if options.seeds < 1 or options.runs == 1 or min(options.runs, options.seed) < 0:
        parser.error("--seeds must be at least 1, --runs 0 or at least 2, and --seed at least 0")
    if (options.files or options.held_out) and not find_spec("vowpalwabbit"):
        parser.error("labelled sets need Vowpal Wabbit: pip install -e '.[benchmarks]'")
    met = True
    try:
        if options.files:
            mean, behind = print_rewards(options.files, options.seeds)
            print(f"Mean {mean:.3f}, for a target of {MEAN_TARGET}. ", end="")
            print(f"Lead over VW's best: at least {-behind:.3f}, for {-MOST_BEHIND}.\n")
            met = mean >= MEAN_TARGET and behind <= MOST_BEHIND
        if options.held_out:
            print_rewards(options.held_out, options.seeds)
    except ValueError as error:
        parser.error(str(error))
    if options.runs:
        met &= print_regrets("tuned on; decisions", TARGETED, options.runs, options.seed)
        print_regrets("held out; decisions", HELD_OUT, options.runs, options.seed)
    print(f"Targets: {'met' if met else 'MISSED'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

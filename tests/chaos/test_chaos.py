"""The short run. It reports how long answers took; only `make chaos` holds them to the limit."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import agent
from tests.chaos import faults
from tests.chaos.experiments import AMOUNTS, GUARDED, RANKINGS
from tests.chaos.scenarios import SCENARIOS, Scenario, run

# Each fault once, on as few stores as can have them all. Starting a worker is most of the cost.
SHORT = {
    "address": SCENARIOS["address"],
    "sentinel": Scenario("sentinel", (faults.fail_over,), workers=1),
    "cluster": Scenario("cluster", (faults.fail_over, faults.move_slot), workers=1),
    "lossy": replace(SCENARIOS["lossy"], workers=1),
}


def test_the_short_run_has_every_fault():
    def among(scenarios):
        return {fault for scenario in scenarios.values() for fault in scenario.faults}

    assert among(SHORT) == among(SCENARIOS)


@pytest.mark.parametrize("name", SHORT)
def test_the_counts_match_the_ledger(name):
    outcome = run(SHORT[name], seed=1, rewards=1000, batch=50)
    print(outcome)
    assert outcome.problems == []


def test_the_check_fails_without_the_duplicate_guards(tmp_path):
    copy = shutil.copytree(Path(agent.__file__).parent, tmp_path / "agent")
    script, guard = copy / "store/lua/observe.lua", "if was == OPEN then"
    assert script.read_text().count(guard) == 1
    # It still answers `duplicate`, so only the counts can give it away.
    script.write_text(script.read_text().replace(guard, "if block then"))
    # Likewise for amounts: a resent event is added again, and answered as before.
    script, guard = copy / "store/lua/lib/amounts.lua", "  if seen then\n"
    assert script.read_text().count(guard) == 1
    added = "ledger.add(ledger.decision(sub(seen, 12, 41)), amount)\n"
    script.write_text(script.read_text().replace(guard, guard + added))
    # The agent would itself refuse such counts as damaged, before the check could read them.
    counts = copy / "model/counts.py"
    unchecked = (
        "checked_totals = lambda _, packed, arms, *__: table(packed, arms, 5).sum(0).tolist()"
    )
    counts.write_text(f"{counts.read_text()}\n{unchecked}\nis_possible = lambda _: True\n")

    env = {"PYTHONPATH": str(tmp_path)}
    outcome = run(Scenario("server", (), workers=1), seed=1, rewards=2000, batch=50, env=env)

    wrong = set(re.findall(r"^(\S+)/\w: ([\w ]+) is ", "\n".join(outcome.problems), re.MULTILINE))
    assert wrong >= {("ids", "successes"), ("ids", "failures")}
    assert wrong >= {(name, "total") for name in AMOUNTS}
    assert wrong >= {(name, "failures") for name in RANKINGS} | {(GUARDED, "harm total")}

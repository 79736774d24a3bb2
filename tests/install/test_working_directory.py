"""`python -m banditd` in a folder whose own modules have the names of ours."""

import shlex
import subprocess
import sys

import httpx
import typer

from banditd.main import app
from tests.processes import AgentProcess

MODULE = [sys.executable, "-m", "banditd"]
COMMANDS = [
    "create mine --arm a --arm b",
    "update mine --arm c",
    "list",
    "show mine",
    "log mine --output mine.csv",
    "events mine",
    "export mine --output mine.yaml",
    "apply mine.yaml",
    "assign mine units.csv",
    "observe mine units.csv",
    "erase u",
    "backup mine.backup",
    "delete mine",
    "restore mine.backup",
    "evaluate theirs.csv",
    "simulate --runs 2 --horizon 10 --report report.html",
    "plan --arm 1,1 --arm 1,1 --horizon 3",
    "replay --means 0.1,0.9 --horizon 5 --seeds 1 --policy thompson",
    "demo --port 0 --seconds 0.1",
]


class AmongNamesakes(AgentProcess):
    def _command(self):
        (self.directory / "policies").mkdir()
        for name in ("agent.py", "policies/__init__.py", "simulator.py"):
            (self.directory / name).write_text(f"raise SystemExit('imported the user’s {name}')")
        return [*MODULE, "serve", "--port", str(self.port), *self.args]


def test_every_command_and_child_process():
    covered = {"serve", *(command.split()[0] for command in COMMANDS)}
    assert covered == set(typer.main.get_command(app).commands)
    with AmongNamesakes("--workers", 2) as agent:
        problem = {"arms": [{"alpha": 1, "beta": 1}] * 2, "horizon": 3}
        plan = httpx.post(f"{agent.url}/plan", json=problem, timeout=60, trust_env=False)
        assert plan.status_code == 200, plan.text

        rows = "arm,reward,propensity\n" + "a,1,0.5\nb,0,0.5\n" * 50
        (agent.directory / "theirs.csv").write_text(rows)
        (agent.directory / "units.csv").write_text("unit,reward\nu,1\n")
        for command in COMMANDS:
            args = shlex.split(command)
            if args[0] not in ("evaluate", "simulate", "plan", "replay", "demo"):
                args += ["--url", agent.url]
            done = subprocess.run(
                [*MODULE, *args], cwd=agent.directory, capture_output=True, text=True, timeout=120
            )
            assert done.returncode == 0, (command, done.stderr)

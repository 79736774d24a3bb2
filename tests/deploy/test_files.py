"""The files under deploy/ name only what the agent really has."""

import re
import tomllib
from pathlib import Path

import httpx
import pytest
import typer

from agent.http.connection import DRAIN_SECONDS
from agent.process.config import Config
from banditd.commands.serve import serve
from tests.processes import AgentProcess, RedisProcess
from tests.scrapes import samples

ROOT = Path(__file__).parents[2]
LAUNCHERS = ["Dockerfile", "compose.yaml", "kubernetes/agent.yaml", "banditd.service"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def found(pattern, name):
    matches = re.findall(pattern, (ROOT / "deploy" / name).read_text(), re.MULTILINE)
    assert matches, f"{name} has no {pattern}"
    return matches


class ConfiguredRedis(RedisProcess):
    def _command(self):
        return [self.program, ROOT / "deploy/redis.conf", "--port", str(self.port)]


@pytest.mark.parametrize("name", [*LAUNCHERS, "../docs/deploy.md"])
def test_variables_are_ones_that_the_agent_reads(name):
    app = typer.Typer()
    app.command()(serve)
    known = {option.envvar for option in typer.main.get_command(app).params}
    known |= {f"BANDITD_{field.upper()}" for field in Config.model_fields}
    assert set(found(r"BANDITD_[A-Z_]+", name)) <= known


def test_the_build_context_holds_the_whole_package():
    needed = {"pyproject.toml", PROJECT["project"]["readme"], "LICENSE"}
    needed |= {*PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    needed |= {*found(r"--constraint (\S+)", "Dockerfile")}
    assert set(found(r"^!(.+)", "../.dockerignore")) == needed


@pytest.mark.parametrize("name", ["compose.yaml", "kubernetes/agent.yaml", "kustomization.yaml"])
def test_the_image_has_the_version_of_the_package(name):
    assert found(r"(?:image: banditd:|newTag: )(\S+)", name) == [PROJECT["project"]["version"]]


def test_no_supervisor_kills_the_agent_while_it_drains():
    [pause] = found(r'sleep, "(\d+)"', "kubernetes/agent.yaml")
    [pod] = found(r"terminationGracePeriodSeconds: (\d+)", "kubernetes/agent.yaml")
    [container] = found(r"stop_grace_period: (\d+)s", "compose.yaml")
    [unit] = found(r"TimeoutStopSec=(\d+)", "banditd.service")
    assert min(int(pod) - int(pause), int(container), int(unit)) > DRAIN_SECONDS


def test_every_alert_has_a_test_and_a_row_in_the_docs():
    alerts = set(found(r"alert: (\w+)", "prometheus/alerts.yaml"))
    assert set(found(r"alertname: (\w+)", "prometheus/alerts.test.yaml")) == alerts
    assert set(found(r"^\| `(Banditd\w+)`", "../docs/monitoring.md")) == alerts


def test_a_service_named_banditd_cannot_set_the_agents_variables():
    assert found(r"enableServiceLinks: (\w+)", "kubernetes/agent.yaml") == ["false"]


def test_probes_alerts_and_durability_on_the_shipped_redis():
    probes = dict(found(r"(\w+)Probe:\s+httpGet: \{path: (\S+),", "kubernetes/agent.yaml"))
    [probes["image"]] = found(r"'GET', '(\S+)'", "Dockerfile")
    with (
        ConfiguredRedis() as store,
        AgentProcess("--redis-url", store.url, env={"BANDITD_ADMIN_KEY": "k"}) as agent,
        httpx.Client(base_url=agent.url, headers={"X-API-Key": "k"}) as admin,
        httpx.Client(base_url=agent.url, headers={"Host": "10.1.2.3:8000"}) as kubelet,
    ):

        def failing():
            return {probe for probe, path in probes.items() if kubelet.get(path).status_code != 200}

        assert "Warning" not in agent.output
        assert (sorted(probes), failing()) == (["image", "liveness", "readiness", "startup"], set())
        assert kubelet.get("/readyz").json()["durable"] is True
        admin.post("/experiments", json={"name": "kept", "arms": ["a"]})
        decision = admin.post("/choose", json={"experiment": "kept"}).json()
        reward = {"decision_id": decision["decision_id"], "reward": 1}
        assert admin.post("/observe", json=reward).json()["status"] == "recorded"

        scrape = admin.get("/metrics")
        names = {key[0] for key in samples(scrape)}
        names |= set(re.findall(r"# TYPE (\w+) gauge", scrape.text))  # some have no series yet
        assert set(found(r"banditd_\w+", "prometheus/alerts.yaml")) <= names

        store.kill()
        assert failing() == {"readiness"}
        down = samples(admin.get("/metrics"))
        alarms = ("experiments_truncated", "store_can_evict", "store_evicted", "store_up")
        assert [down[f"banditd_{name}",] for name in alarms] == [0, 0, 0, 0]
        store.start()
        assert admin.post("/observe", json=reward).json()["status"] == "duplicate"
        assert failing() == set()

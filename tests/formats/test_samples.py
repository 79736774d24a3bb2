"""Every version must open what every earlier one stored. The samples are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

from agent.store.formats import NEWEST_FORMAT
from banditd.backup_file import VERSION
from tests.agent.rig import OneServer, Rig, body
from tests.backup.bench import (
    DAY,
    assert_the_guard_goes_on,
    assert_the_ranking_goes_on,
    assert_the_shop_goes_on,
    succeed,
)
from tests.formats.sample import observed
from tests.processes import RedisProcess

SAMPLES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def test_the_present_formats_have_a_sample():
    assert {str(n + 1) for n in range(NEWEST_FORMAT)} <= {sample.name for sample in SAMPLES}
    headers = [(sample / "state.backup").read_text().partition("\n")[0] for sample in SAMPLES]
    assert f"banditd backup {VERSION}" in headers


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.name)
def sample(request):
    return request.param


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_text())


@pytest.fixture(params=["dump", "backup"])
def agent(request, sample, expected):
    """A worker on the sample, with the clock set back to when it was made."""
    store = RedisProcess()
    if request.param == "dump":
        shutil.copy(sample / "dump.rdb", store.directory)
    with store, Rig(OneServer(store.url)) as rig:
        if request.param == "dump":
            rig.prefix = expected["prefix"]
            rig.http = rig.worker().http
        rig.advance(expected["time"] - rig.now())
        if request.param == "backup":
            succeed(rig, "restore", sample / "state.backup")
        yield rig


def test_a_sample_opens_whole_and_goes_on(agent, expected):
    listed = [each["name"] for each in body(agent.get("/experiments"))["experiments"]]
    assert listed == sorted(expected["experiments"])
    for name, experiment in expected["experiments"].items():
        assert observed(agent, name) == experiment["observed"]
        for arm, posterior in enumerate(experiment["posteriors"]):
            assert agent.posterior(arm, name) == pytest.approx(posterior, rel=0.01)
    next_arms = [each["arm"] for each in agent.choose_many(30, "seeded")]
    assert next_arms == expected["next_seeded_arms"]

    for name, experiment in expected["experiments"].items():
        ids, successes = experiment["units"], agent.totals(name)["successes"]
        assert agent.observe_many([ids[unit] for unit in ("0", "5", "9", "20")]) == [
            "duplicate",
            "conflicting_reward",
            "conflicting_reward",
            "recorded",
        ]
        assert agent.choose(name, unit=21)["decision_id"] == ids["21"]
        by_unit = {"experiment": name, "unit": 21, "reward": 1}
        assert body(agent.post("/observe", by_unit))["status"] == "recorded"
        assert agent.totals(name)["successes"] == successes + 2
    if "shop" in expected["experiments"]:
        assert_the_shop_goes_on(agent)
        assert_the_guard_goes_on(agent)
        assert_the_ranking_goes_on(agent)

    agent.advance(1.1 * DAY)
    for name, experiment in expected["experiments"].items():
        assert agent.observe_many([experiment["units"]["22"]]) == ["decision_expired"]
        assert "pending" not in agent.totals(name)

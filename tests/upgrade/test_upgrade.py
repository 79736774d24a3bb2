"""The short form of `make upgrade`, and proof that its checks can fail."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.processes import RedisProcess
from tests.upgrade import clients, management, rollout
from tests.upgrade.agreement import check_lists, check_nothing_lasts, differences, story
from tests.upgrade.ledger import miscounts
from tests.upgrade.release import ROOT, ReleaseUnavailable, fetch
from tests.upgrade.traffic import Traffic
from tests.upgrade.versions import CURRENT, RELEASED, Agent


@pytest.fixture(scope="module")
def store():
    with RedisProcess() as store:
        yield store


@pytest.fixture(scope="module")
def released(store):
    with Agent(RELEASED, "--redis-url", store.url) as agent:
        yield agent


@pytest.fixture(scope="module")
def stranger(store):
    """Stands for a version that has moved its keys."""
    with Agent(CURRENT, "--redis-url", store.url, "--key-prefix", "moved") as agent:
        yield agent


def test_an_upgrade_and_its_rollback_lose_nothing():
    traffic = rollout.run(seed=1, times=1, say=print, pause=0.3, one_life_in=5)
    crossed = {(entry.chosen_by, entry.settled_by) for entry in traffic.entries}
    assert crossed >= {(RELEASED, CURRENT), (CURRENT, RELEASED)}


def test_the_released_client_passes_its_own_tests_against_the_current_agent():
    assert " passed" in clients.released_client_tests()


def test_the_released_clients_tests_fail_with_an_agent_that_does_not_start():
    broken = [sys.executable, "-c", "raise SystemExit('broken on purpose')"]
    with pytest.raises(AssertionError, match="broken on purpose"):
        clients.released_client_tests(broken, ["tests/clients/test_log_and_history.py", "-x"])


def test_the_current_client_works_with_the_released_agent(released):
    clients.current_client_calls(released.url)


def test_a_newer_format_is_refused_by_the_release_until_the_setting_is_undone(store, released):
    with Agent(CURRENT, "--redis-url", store.url) as current:
        current.call("POST", "/experiments", {"name": "long", "arms": ["a"]})
        decision = released.call("POST", "/choose", {"experiment": "long"})
        reward = {"decision_id": decision["decision_id"], "reward": 1}
        current.call("PATCH", "/experiments/long", {"log_size": 2_000_000})
        refused = released.http.post("/observe", json=reward)
        assert (refused.status_code, "newer banditd" in refused.text) == (503, True)
        current.call("PATCH", "/experiments/long", {"log_size": None})
    assert released.call("POST", "/observe", reward)["status"] == "recorded"
    released.call("DELETE", "/experiments/long")


def test_what_the_release_backs_up_after_a_rollback_can_be_restored(store, released, tmp_path):
    """It copies every field of the state, so a plain experiment may have none that is new."""
    with Agent(CURRENT, "--redis-url", store.url) as current:
        current.call("POST", "/experiments", {"name": "plain", "arms": ["a", "b"]})
        for unit in [None, None, None, *"abcdef"]:
            decision = current.call("POST", "/choose", {"experiment": "plain", "unit": unit})
            current.call("POST", "/observe", {"decision_id": decision["decision_id"], "reward": 1})
        released.run("backup", tmp_path / "file", "--experiment", "plain")
        for agent in (released, current):
            agent.call("DELETE", "/experiments/plain")
            agent.run("restore", tmp_path / "file")
            arms = agent.call("GET", "/experiments/plain")["arms"]
            assert sum(arm["successes"] for arm in arms) == 9
        current.call("DELETE", "/experiments/plain")


def test_the_release_refuses_a_backup_with_a_key_that_it_does_not_know(store, released, tmp_path):
    with Agent(CURRENT, "--redis-url", store.url) as current:
        current.call("POST", "/experiments", {"name": "added", "arms": ["a"]})
        current.call("POST", "/choose", {"experiment": "added", "unit": "u"})
        event = {"experiment": "added", "unit": "u", "reward": 1, "event_id": "order"}
        current.call("POST", "/observe", event)
        current.run("backup", tmp_path / "file", "--experiment", "added")
        released.call("DELETE", "/experiments/added")
        with pytest.raises(AssertionError, match="there is no key 'events"):
            released.run("restore", tmp_path / "file")
        current.run("restore", tmp_path / "file")
        assert current.call("POST", "/observe", event)["status"] == "duplicate"
        current.call("DELETE", "/experiments/added")


def test_a_missing_commit_is_explained(tmp_path):
    with pytest.raises(ReleaseUnavailable, match="git fetch --unshallow"):
        fetch("0" * 40, tmp_path)


def test_the_release_runs_its_own_code_whatever_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{ROOT / 'clients/python'}")
    where = (
        "import agent, banditd_client; print(agent.__file__, banditd_client.__file__, sep='\\n')"
    )
    files = subprocess.check_output([*fetch().python, "-c", where], cwd=ROOT, text=True)
    assert [file.startswith(str(fetch().directory)) for file in files.splitlines()] == [True] * 2


def test_the_releases_child_processes_ignore_the_path_too(monkeypatch, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    problem = {"arms": [{"alpha": 1, "beta": 1}] * 2, "horizon": 1}
    with Agent(RELEASED, "--memory") as agent:
        assert agent.call("POST", "/plan", problem)["value"] == 0.5


def flow(name, *agents):
    traffic = Traffic(seed=1, pause=0)
    traffic.experiments, traffic.agents = [name], list(agents)
    for agent in agents:
        agent.call("POST", "/experiments", {"name": name, "arms": ["a", "b"], "holdout": 0.5})
    with traffic.flowing():
        traffic.wait_for([("resend", name, "unit", RELEASED, agents[-1].version)], 5)
    return traffic


def test_the_traffic_notices_agents_that_do_not_share_decisions(released, stranger):
    with pytest.raises(AssertionError, match=r"unknown_decision|'repeat': False"):
        flow("apart", released, stranger)


def test_the_ledger_notices_a_reward_too_many_or_too_few(released):
    entries = flow("audited", released).entries
    before = story(released, "audited")
    earlier = released.state("audited")
    assert miscounts(earlier, entries) == []

    entry = next(entry for entry in entries if entry.outcome is None)
    released.call("POST", "/observe", {"decision_id": entry.decision["decision_id"], "reward": 1})
    later = released.state("audited")
    assert any("successes, and callers" in problem for problem in miscounts(later, entries))
    assert any(".log[" in line for line in differences(before, story(released, "audited")))

    entry.outcome = 1
    assert miscounts(later, entries) == []
    assert any("successes, and callers" in problem for problem in miscounts(earlier, entries))

    later["arms"][0]["posterior"]["alpha"] += 1
    later["lift"]["holdout"]["successes"] -= 1
    learned, lift = miscounts(later, entries)
    assert ("has learned" in learned, "the lift has" in lift) == (True, True)


def test_management_notices_agents_that_do_not_share_experiments(released, stranger):
    with pytest.raises(AssertionError, match="missing or extra"):
        management.every_life((released, stranger))


@pytest.mark.parametrize("listed", ["a", "abb", "abc", "ba"])
def test_a_name_that_is_missing_doubled_extra_or_misplaced_is_noticed(listed):
    agent = SimpleNamespace(listing=lambda *_: [{"name": name} for name in listed])
    check_lists([SimpleNamespace(listing=lambda *_: [{"name": "a"}, {"name": "b"}])], "", "ab")
    with pytest.raises(AssertionError, match="lists"):
        check_lists([agent], "", "ab")


def test_a_key_left_with_no_expiry_is_noticed():
    with RedisProcess() as store, store.client() as client:
        client.set("passing", 1, ex=60)
        check_nothing_lasts(store)
        client.set("forgotten", 1)
        with pytest.raises(AssertionError, match="forgotten"):
            check_nothing_lasts(store)

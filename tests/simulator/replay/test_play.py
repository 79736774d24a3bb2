from collections import Counter

import pytest

from banditd_client import Client, NoAnswer, Unreachable
from simulator.inputs.problem import ReplayProblem
from simulator.replay import metrics, reference
from simulator.replay.play import Replay, ReplayFailed
from simulator.replay.runs import contestants, plan_runs
from tests.processes import AgentProcess, RedisProcess, free_port

FIVE = contestants(reference.POLICIES)
SMALL = ReplayProblem((0.3, 0.6), horizon=12, seeds=1)


def test_the_whole_reference_on_two_workers_across_a_restart():
    runs = plan_runs(reference.PROBLEM, FIVE)
    with (
        RedisProcess() as store,
        AgentProcess("--redis-url", store.url, "--workers", 2) as agent,
        Client(agent.url, timeout=60) as client,
    ):
        outages = []

        def come_back(message):
            outages.append(message)
            agent.start()

        replay = Replay(client, runs, notify=come_back)
        replay.play(lambda made: made == 10_000 and not outages and agent.stop())
        replay.remove_experiments()
        assert list(client.list_experiments()) == []
    assert len(outages) == 1
    assert metrics.figures(reference.PROBLEM, runs) == reference.expected_figures()


class Lossy(Client):
    """Loses the answers to some calls, counted by method, after the agent has applied them."""

    def __init__(self, url, method, lost):
        super().__init__(url, timeout=60)
        self.calls = Counter()
        send = getattr(self, method)

        def lose(*args, **kwargs):
            answer = send(*args, **kwargs)
            self.calls[method] += 1
            if self.calls[method] in lost:
                raise NoAnswer("lost")
            return answer

        setattr(self, method, lose)


def play(client, **options):
    runs = plan_runs(SMALL, FIVE)
    with client:
        replay = Replay(client, runs, **options)
        try:
            replay.play()
        finally:
            replay.remove_experiments()
    return metrics.figures(SMALL, runs)


@pytest.fixture(scope="module")
def undisturbed(agent_url):
    return play(Client(agent_url, timeout=60))


@pytest.mark.parametrize(
    "method", ["create_experiment", "choose", "observe", "choose_batch", "observe_batch"]
)
def test_a_lost_answer_changes_no_figure(agent_url, undisturbed, method):
    client = Lossy(agent_url, method, lost={4})
    assert play(client, stepwise="batch" not in method) == undisturbed
    assert client.calls[method] > 4


def test_runs_past_the_batch_limit_go_in_chunks(agent_url, undisturbed, monkeypatch):
    monkeypatch.setattr("simulator.replay.play.BATCH_LIMIT", 2)
    client = Lossy(agent_url, "choose_batch", lost=())
    assert play(client) == undisturbed
    assert client.calls["choose_batch"] == 3 * SMALL.horizon


def test_chooses_that_are_never_answered_end_the_replay(agent_url, monkeypatch):
    monkeypatch.setattr("simulator.replay.play.MAX_SETBACKS", 1)
    with pytest.raises(ReplayFailed, match="keep going unanswered"):
        play(Lossy(agent_url, "choose_batch", lost=range(100)))


def test_a_decision_that_the_replay_did_not_make_fails_it(agent_url):
    with Client(agent_url, timeout=60) as client:
        replay = Replay(client, plan_runs(SMALL, FIVE[:1]))
        with pytest.raises(ReplayFailed, match="were played"):
            replay.play(lambda made: made == 5 and client.choose(f"{replay.prefix}0-seed0-random"))
        replay.remove_experiments()


def test_waiting_for_the_agent_is_bounded():
    with Client(f"http://127.0.0.1:{free_port()}", retries=0) as client:
        replay = Replay(client, plan_runs(SMALL, FIVE), patience=0)
        with pytest.raises(ReplayFailed, match="gave up") as caught:
            replay.play()
    assert isinstance(caught.value.__cause__, Unreachable)

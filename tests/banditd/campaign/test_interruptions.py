import pytest

from banditd.campaign import sending
from banditd_client import Client, NoAnswer, StoreUnavailable, UnknownExperiment, Unreachable
from benchmarks import campaign as benchmark

UNITS = "unit,reward\n1,1\n2,0\n3,1\n4,1\n"


@pytest.fixture
def breaking(monkeypatch):
    """Batches of two. The agent takes the second, and `fault` then spoils its answer."""
    monkeypatch.setattr(sending, "MOST_ROWS", 2)
    monkeypatch.setattr(sending, "sleep", lambda _: None)

    def breaking(method, fault, times=1):
        real, calls = getattr(Client, method), []

        def call(client, requests):
            calls.append(requests)
            results = real(client, requests)
            return fault(results) if 1 < len(calls) <= 1 + times else results

        monkeypatch.setattr(Client, method, call)

    return breaking


def raising(error):
    def fault(_):
        raise error

    return fault


@pytest.mark.parametrize(
    "fault",
    [raising(NoAnswer("lost")), lambda each: [StoreUnavailable("x", "away"), *each[1:]]],
    ids=["a lost answer", "one item"],
)
def test_an_outage_is_waited_out(campaign, breaking, fault):
    mail = campaign()
    breaking("choose_batch", fault, times=2)
    breaking("observe_batch", fault, times=2)
    assigned = mail.run("assign", UNITS)
    assert [row.split(",")[-1] for row in assigned.stdout.split()[1:]] == mail.choose(1, 2, 3, 4)
    observed = mail.run("observe", assigned.stdout)
    assert (observed.exit_code, observed.stderr.count("trying again")) == (0, 2)
    assert mail.counts() == {"successes": 3, "failures": 1}


@pytest.mark.parametrize(
    ("fault", "times", "status"),
    [
        (raising(KeyboardInterrupt()), 1, 130),
        (raising(Unreachable("away")), 1 + len(sending.PAUSES), 1),
        (lambda each: [UnknownExperiment("unknown_experiment", "deleted")] * len(each), 1, 1),
    ],
    ids=["ctrl-c", "agent away", "deleted"],
)
def test_a_stopped_assign_writes_nothing(campaign, breaking, tmp_path, fault, times, status):
    mail, output = campaign(), tmp_path / "out.csv"
    output.write_text("earlier")
    breaking("choose_batch", fault, times)
    stopped = mail.run("assign", UNITS, "-o", output)
    assert (stopped.exit_code, output.read_text()) == (status, "earlier")
    assert "stopped after 2 rows" in stopped.stderr
    assert set(tmp_path.iterdir()) == {mail.path, output}
    assert mail.run("assign", UNITS, "-o", output).exit_code == 0
    assert (len(output.read_text().split()), mail.counts()) == (5, {"pending": 4})


def test_a_stopped_assign_prints_no_rows(campaign, breaking):
    breaking("choose_batch", raising(KeyboardInterrupt()))
    assert campaign().run("assign", UNITS).stdout == ""


def test_killed_processes_are_run_again(agent_url):
    played = benchmark.campaign(agent_url, 1_200)
    assert "200 assigned, 1,000 repeated" in played.runs["assign"].summary
    assert "212 recorded, 1,000 duplicate" in played.runs["observe"].summary
    assert list(benchmark.faults(played, played)) == []
    grown = {"assign": played.runs["assign"]._replace(megabytes=1e6)}
    assert len(list(benchmark.faults(played._replace(runs=grown, in_agent={}), played))) == 2

import secrets

import pytest

from banditd_client import Choose, NoAnswer, UnknownExperiment, experiment_calls
from banditd_client.core import Response


def test_the_log_and_the_history(connect, agent_url):
    client, name = connect(agent_url, timeout=30), f"pages-{secrets.token_hex(4)}"
    with pytest.raises(UnknownExperiment):
        client.read_log(name)
    client.create_experiment(name, ["=a&b", "c"], log_size=4)
    decisions = client.choose_batch([Choose(name)] * 5)
    first = client.read_log(name, limit=3)
    second = client.read_log(name, cursor=first.next_cursor)
    assert (first.dropped, first.remaining, second.dropped, second.remaining) == (1, 1, 0, 0)
    assert [row["arm"] for row in first.rows + second.rows] == [each.arm for each in decisions[1:]]
    now = client.get_history(name, arms=["=a&b"])[-1]
    assert (now["decisions"], [arm["name"] for arm in now["arms"]]) == (5, ["=a&b"])


@pytest.mark.parametrize("ending", [b"", b'{"error": {}}\n'])
def test_a_short_page_that_a_proxy_ended_tidily_is_no_answer(ending):
    response = Response(200, None, b'{"decision": "a"}\n' + ending, {b"log-rows": b"2"})
    with pytest.raises(NoAnswer):
        experiment_calls.read_log("any").parse(response)

import pytest

from simulator.amounts.audit import miscounted
from simulator.replay.runs import Run, contestants

RUN = Run(0, *contestants(["greedy"]), [[19.99], [0], [5]], ("a",), [0, 0, 0], cap=100)
ARM = {"name": "a", "decisions": 3, "successes": 2, "failures": 1, "amount": {"counted": 24.99}}


@pytest.mark.parametrize(
    "fault", [{"decisions": 4}, {"successes": 3, "failures": 0}, {"amount": {"counted": 25}}]
)
def test_an_agent_that_is_a_cent_or_a_count_out_is_caught(fault):
    assert miscounted(RUN, [ARM]) is None
    assert "but 3 were played, and 2 paid 24.99" in miscounted(RUN, [ARM | fault])

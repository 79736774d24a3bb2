import numpy as np
import pytest

from simulator.report.result import conclude


def said(**regrets):
    return conclude({label: np.array(runs, dtype=float) for label, runs in regrets.items()})


def test_a_gap_is_judged_run_by_run():
    """Each policy's own error is ten times the gap, and the runs share nearly all of it."""
    assert said(b=[2, 43, 2, 43], a=[1, 41, 1, 41]) == (
        "a had the lowest regret, 21±12, which is 1.50±0.29 less than b. "
        "That gap is 5.2 standard errors, and is unlikely to be luck."
    )


@pytest.mark.parametrize(
    ("regrets", "ending"),
    [
        ({"a": [1, 3]}, "a had a regret of 2.0±1.0."),
        ({"a": [1], "b": [3]}, "2.00 less than b. One run cannot tell that from luck."),
        ({"a": [1, 3], "b": [3, 1], "c": [9, 9]}, "a and b tied for the lowest regret, 2.0±1.0."),
        (dict.fromkeys("abcde", (0,)), "a, b, c and 2 others tied for the lowest regret, 0.00."),
        ({"a": [1, 2], "b": [2, 3]}, "That gap was the same in every run."),
        ({"a": [1, 1], "b": [1, 3]}, "is 1.0 standard errors, and may be luck."),
        ({"a": [1, 1], "b": [5, 7]}, "is 5.0 standard errors, and may be luck in only 2 runs."),
        ({"a": [1, 1], "b": [2, 2], "c": [0, 90]}, "every run. Its lead over c may be luck."),
    ],
)
def test_the_sentence_claims_no_more_than_the_runs_show(regrets, ending):
    assert said(**regrets).endswith(ending)


@pytest.mark.parametrize("runs", [3, 30])
def test_equal_policies_seldom_get_a_clear_leader(runs):
    draws = np.random.default_rng(0).exponential(size=(1000, 4, runs))
    clear = sum("may be luck" not in said(a=a, b=b, c=c, d=d) for a, b, c, d in draws)
    assert clear <= 50

from tests.chaos.watchers import run


def test_each_verdict_gives_one_event_and_each_event_is_delivered():
    problems, figures = run(rounds=3)
    print(figures)
    assert problems == []

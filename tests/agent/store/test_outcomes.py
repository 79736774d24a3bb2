"""A lane is read and written in blocks, which must leave every neighbour as it was."""

import random
from collections import Counter

import pytest

from tests.agent.rig import body, outcome, report

KINDS = {"binary": {}, "amount": {"reward_type": "amount", "reward_cap": 5}}
COUNTED = {0: "failures", 1: "successes", None: "cancelled"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_outcome_stands_however_reports_are_scattered(rig, kind):
    chance, first = random.Random(1), {}
    rig.create(**KINDS[kind])
    workers = [rig, rig.worker()]
    ids = [
        each["decision_id"]
        for size in (1, 31, 33, 64, 7, 2)
        for each in workers[size % 3 == 1].choose_many(size)
    ]
    for size in (2, 5, 40, 3, 90, 150):
        sent = [(chance.choice(ids), chance.choice([0, 1, None])) for _ in range(size)]
        expected = []
        for decision, reward in sent:
            again = "duplicate" if first.get(decision) == reward else "conflicting_reward"
            expected.append(again if decision in first else "recorded")
            first.setdefault(decision, reward)
        batch = {"requests": [report(*each) for each in sent]}
        assert list(map(outcome, body(rig.post("/observe/batch", batch))["results"])) == expected

    counts = Counter(COUNTED[reward] for reward in first.values())
    assert rig.totals() == counts | Counter(decisions=len(ids), pending=len(ids) - len(first))
    rig.advance(2 * 86_400)
    assert rig.totals() == counts | Counter(decisions=len(ids), expired=len(ids) - len(first))


@pytest.mark.parametrize("kind", KINDS)
def test_a_lane_does_not_grow_by_a_report_of_what_was_rolled_back(rig, kind):
    rig.create(**KINDS[kind])
    kept = rig.choose_many(3)
    before = rig.dump()
    lost = rig.choose_many(40)
    rig.restore(before)
    assert rig.observe_many(kept + lost) == ["recorded"] * 3 + ["unknown_decision"] * 40
    assert [rig.redis.get(key) for key in rig.keys("*:lane:*")] == [b"\x33\x30"]

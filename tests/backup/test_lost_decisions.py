"""How far `arm` and `occurred_at` guard a reward whose decision came after the backup."""

from datetime import UTC, datetime

import pytest

from tests.agent.rig import outcome, report
from tests.backup.bench import succeed


@pytest.mark.parametrize(
    ("in_backup", "new_arm", "later", "guards", "result"),
    [
        (False, "b", 600, "", "b"),
        (False, "b", 600, "event_id", "b"),
        (False, "b", 600, "arm", "arm_mismatch"),
        (False, "a", 600, "arm", "a"),
        (False, "b", 330, "occurred_at", "invalid_request"),
        (False, "a", 330, "occurred_at", "invalid_request"),
        (False, "b", 270, "occurred_at", "b"),
        (True, "b", 600, "occurred_at", "c"),
        (False, "b", 270, "arm occurred_at", "arm_mismatch"),
        (True, "a", 600, "arm occurred_at", "arm_mismatch"),
    ],
)
def test_where_it_goes(source, target, file, in_backup, new_arm, later, guards, result):
    source.create(arms="abc")
    if in_backup:
        source.choose(unit="u", eligible=["c"])
    succeed(source, "backup", file)
    source.advance(60)
    lost = source.choose(unit="u", eligible=["a"])
    bought = datetime.fromtimestamp(source.now(), UTC).isoformat()
    target.advance(60 + later)
    succeed(target, "restore", file)
    target.choose(unit="u", eligible=[new_arm])

    assert outcome(target.post("/observe", report(lost)).json()) == "unknown_decision"
    fields = {"arm": "a", "occurred_at": bought, "event_id": "order"}
    by_unit = {"experiment": "test", "unit": "u", "reward": 1}
    answer = target.post("/observe", by_unit | {each: fields[each] for each in guards.split()})
    assert (answer.json().get("arm") or outcome(answer.json())) == result

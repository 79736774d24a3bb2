"""An experiment with amounts, and its events."""

from datetime import UTC, datetime

from tests.agent.rig import NAME, body, outcome, report


def open_shop(rig, cap=500, **settings):
    return rig.create(reward_type="amount", reward_cap=cap, **settings)


def by_unit(reward, event_id=None, unit="u", **fields):
    result = {"cancel": True} if reward is None else {"reward": reward}
    return {"experiment": NAME, "unit": unit, "event_id": event_id, **result, **fields}


def by_id(decision, reward, event_id=None, **fields):
    return report(decision, reward, event_id=event_id, **fields)


def tell(rig, *requests):
    """Each one's status, or its error's code."""
    answers = []
    for start in range(0, len(requests), 1000):
        batch = {"requests": requests[start : start + 1000]}
        answers += map(outcome, body(rig.post("/observe/batch", batch))["results"])
    return answers


def money(rig, field="total"):
    return [arm["amount"][field] for arm in rig.state()["arms"]]


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()

"""Whether two agents on one Redis tell the same story."""

import json
import math


def differences(released, current, path=""):
    """Answers may gain fields, so only the released ones are compared."""
    if isinstance(released, dict) and isinstance(current, dict):
        for key, value in released.items():
            yield from differences(value, current.get(key, "<missing>"), f"{path}.{key}")
    elif isinstance(released, list) and isinstance(current, list) and len(released) == len(current):
        for index, pair in enumerate(zip(released, current, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif isinstance(released, float) and isinstance(current, float):
        if not math.isclose(released, current, rel_tol=1e-6, abs_tol=1e-9):
            yield f"{path}: {released} became {current}"
    elif released != current:
        yield f"{path}: {released!r:.200} became {current!r:.200}"


def story(agent, name):
    """The state, history and log, less wording, advice and what moves with the clock."""
    state = agent.state(name)
    del state["warnings"], state["verdict"]["message"]
    history = agent.call("GET", f"/experiments/{name}/history")["points"][:-1]  # the last is now
    if state["feedback"] == "successes_only" or state["half_life_seconds"]:
        del state["verdict"], state["lift"]
        for arms in [state["arms"], *(point["arms"] for point in history)]:
            arms[:] = [{k: v for k, v in arm.items() if k not in _MOVING} for arm in arms]
    for arm in state["arms"]:
        arm.pop("share", None)  # a policy may be improved
    log = agent.http.get(f"/experiments/{name}/log", params={"format": "jsonl"}).raise_for_status()
    return {"state": state, "history": history, "log": list(map(json.loads, log.iter_lines()))}


_MOVING = {
    "belief",
    "posterior",
    "probability_best",
    "expected_loss",
    "rate",
    "period_weighted_rate",
}


def check_lists(agents, prefix, names):
    """In small pages too, since a name is most easily lost or doubled at a page's edge."""
    for agent in agents:
        for limit in (max(7, len(names) // 5), 1000):
            listed = [entry["name"] for entry in agent.listing(prefix, limit)]
            assert listed == sorted(names), (
                f"{agent} lists {len(listed)} names of {len(names)}, in pages of {limit}; "
                f"missing or extra: {sorted({*listed} ^ {*names})}"
            )


def check_nothing_lasts(store):
    """For a Redis whose experiments have all been deleted."""
    with store.client() as client:
        lasting = [key for key in client.scan_iter(count=1000) if client.pttl(key) == -1]
    assert not lasting, f"keys with no expiry outlived every experiment: {sorted(lasting)}"

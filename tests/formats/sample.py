"""Write a sample of today's format: `python -m tests.formats.sample tests/formats/N`."""

import csv
import json
import shutil
import sys
from pathlib import Path

from tests.agent.rig import COUNTS, OneServer, Rig, body
from tests.agent.visitors import LIKES, explain, segments
from tests.backup.bench import fill, succeed
from tests.processes import RedisProcess

CENTURIES_MS = 200 * 365 * 86_400_000


def observed(rig, name):
    """What users can see of an experiment, and no later version may change."""
    state, path = rig.state(name), f"/experiments/{name}"
    points = body(rig.get(f"{path}/history"))["points"][:-1]  # the last is the present
    fields = ("created_at", "feedback", "window_seconds", "sticky_seconds", "seed", "holdout")
    fields += ("half_life_seconds", "delete_after_idle_seconds", "log_size")
    seen = {
        "settings": {field: state[field] for field in fields},
        "arms": [
            {field: arm[field] for field in ("name", "payload", "imported", *COUNTS)}
            for arm in state["arms"]
        ],
        "history": [f"{point['time']} {point['decisions']}" for point in points],
        "log": [",".join(row.split(",")[:8]) for row in rig.get(f"{path}/log").text.splitlines()],
    }
    if state["reward_type"] == "amount":
        seen["money"] = {
            "settings": {field: state[field] for field in ("reward_cap", "settle_seconds")},
            "arms": [amount(arm) for arm in state["arms"]],
            "history": [[amount(arm) for arm in point["arms"]] for point in points],
            "lift": [state["lift"][group]["counted"] for group in ("policy", "holdout")],
            "log": [
                row["total"] for row in csv.DictReader(rig.get(f"{path}/log").text.splitlines())
            ],
        }
    if state["guardrails"]:
        seen["finishing"] = {
            "settings": {field: state[field] for field in ("goal", "control", "guardrails")},
            "harms": [arm["harms"] for arm in state["arms"]],
            "events": rig.events(name),
        }
    if state["positions"]:
        log = csv.DictReader(rig.get(f"{path}/log").text.splitlines())
        seen["ranking"] = {
            "log": "".join(row["position"] for row in log),
            "expiries": [arm["expires_at"] for arm in state["arms"]],
        }
    if state["context"]:
        log = csv.DictReader(rig.get(f"{path}/log").text.splitlines())
        shown = ("decisions", "successes")  # failures come with time
        seen["context"] = {
            "features": state["context"],
            "log": [row["context"] for row in log],
            "segments": [
                f"{each['value']}: {[[arm[count] for count in shown] for arm in each['arms']]}"
                for by in ("device", "basket")
                for each in segments(rig, by, name)
            ],
            "liked": [explain(rig, name, device=each)["a"]["share"] > 0.5 for each in LIKES],
        }
    return seen


def amount(arm):
    return " ".join(str(arm["amount"][field]) for field in ("total", "counted", "capped"))


def write(folder):
    folder.mkdir(exist_ok=True)
    with RedisProcess() as store, Rig(OneServer(store.url)) as rig:
        decisions = fill(rig)
        expected = {"prefix": rig.prefix, "time": rig.now(), "experiments": {}}
        for name, made in decisions.items():
            expected["experiments"][name] = {
                "observed": observed(rig, name),
                "posteriors": [rig.posterior(arm, name) for arm in (0, 1)],
                "units": {unit: made[unit]["decision_id"] for unit in (0, 5, 9, 20, 21, 22)},
            }
        succeed(rig, "backup", folder / "state.backup")
        # Redis drops expired keys as it loads a dump, by the real clock.
        for key in rig.keys("*"):
            if (life := rig.redis.pttl(key)) > 0:
                rig.redis.pexpire(key, life + CENTURIES_MS)
        for key in rig.keys("*}:fleeting"):
            for name in rig.redis.zrangebyscore(key, "(0", "+inf"):
                rig.redis.zincrby(key, CENTURIES_MS, name)
        rig.redis.save()
        shutil.copyfile(store.directory / "dump.rdb", folder / "dump.rdb")
        expected["next_seeded_arms"] = [each["arm"] for each in rig.choose_many(30, "seeded")]
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

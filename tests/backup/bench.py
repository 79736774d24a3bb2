"""Experiments that between them use every kind of key, and the commands run against a rig."""

from types import SimpleNamespace
from unittest import mock

from banditd_client import Client
from banditd_client.core import Response
from tests.agent.rig import body
from tests.banditd.test_commands import run

DAY = 86_400
EXPERIMENTS = {
    "seeded": {"seed": 7, "policy": "thompson", "holdout": 0.2, "log_size": 25},
    "clicks": {"feedback": "successes_only", "half_life_seconds": 7 * DAY},
    "fleeting": {"delete_after_idle_seconds": 3 * DAY, "sticky_seconds": 2 * DAY},
    "segmented": {"log_size": 2_000_000},
}
ARMS = ["a", {"name": "按鈕", "payload": {"x": [1]}, "imported": {"successes": 2, "failures": 5}}]


def fill(rig):
    """For each experiment, the decisions of units 0 to 29. Those from 20 on are left open."""
    decisions = {name: [] for name in EXPERIMENTS}
    for name, settings in EXPERIMENTS.items():
        with mock.patch("agent.store.formats.SEGMENT_SIZE", 15):
            rig.create(name, ARMS, **settings)
    for start in (0, 10, 20):
        for name, made in decisions.items():
            batch = [{"experiment": name, "unit": unit} for unit in range(start, start + 10)]
            made += body(rig.post("/choose/batch", {"requests": batch}))["results"]
            if start < 20:
                rig.observe_many(made[start : start + 5], 1)
                rig.observe_many(made[start + 5 : start + 9], 0)
                rig.observe(made[start + 9], None)
        rig.update("clicks", half_life_seconds=(8 + start) * DAY)
        if start == 10:
            use_the_added_keys(rig, "segmented")
        rig.advance(3600)
    return decisions


def use_the_added_keys(rig, name):
    """A high rate, a unit that is moved, and an event."""
    rig.observe_many(rig.choose_many(40, name))
    first = rig.choose(name, unit="moved")
    other = "按鈕" if first["arm"] == "a" else "a"
    rig.observe(rig.choose(name, unit="moved", eligible=[other]), event_id="order")
    rig.observe_many([first, *rig.choose_many(3, name)], 0)
    rig.update(name, pinned="a")
    rig.update(name, pinned=None)
    rig.observe(rig.choose(name))


def command(rig, *args, before=lambda request: None):
    """Run the command line with its requests going to a rig, and `before` called ahead of each."""

    def send(request):
        before(request)
        answer = rig.request(request.method, request.path, content=request.content)
        return Response(answer.status_code, None, answer.content, {})

    with mock.patch.object(Client, "_pool", return_value=SimpleNamespace(send=send)):
        return run("http://127.0.0.1:1", *map(str, args))


def succeed(rig, *args, **options):
    result = command(rig, *args, **options)
    assert result.exit_code == 0, result.output
    return result


def contents(rig):
    """Every key and value, less the prefix, what a backup leaves out, and what a restore sets."""
    dump = {key.removeprefix(rig.prefix): value for key, value in rig.dump().items()}
    dump = {key: value for key, value in dump.items() if not key.endswith(":recent")}
    for key, value in dump.items():
        if key.endswith(":state"):
            for field in (b"revision", b"expires", b"next_free", b"segment_size"):
                value.pop(field, None)
        elif key.endswith("}:fleeting"):
            dump[key] = [name for name, _ in value]
    return dump

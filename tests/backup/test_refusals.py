import json
import random
from base64 import b64decode, b64encode
from codecs import BOM_UTF8

import pytest

from agent.store.formats import NEWEST_FORMAT
from agent.store.keys import key_with
from banditd.backup_file import writing
from banditd_client import Unreachable
from tests.agent.rig import refusal
from tests.backup.bench import DAY, NAMES, command, succeed

STAGE = "/backup/{}/stages/" + "0" * 32
MONEY = ("totals:#", "amounts", "follow_ups", "moments", "lift_amounts", "past_amounts")
DAMAGE = {
    "is not a banditd backup": lambda good: b"name,arm\n",
    "from a newer banditd": lambda good: good.replace(b"backup 1", b"backup 2", 1),
    "is cut short": lambda good: good[:-200],
    "ends before its checksum": lambda good: good[:-72],
    "checksum does not match": lambda good: good.replace(b'"issued":"30"', b'"issued":"31"'),
    "more after its checksum": lambda good: good + good,
    "damaged at line 2": lambda good: good.replace(b'{"name"', b'\xff"name"', 1),
}


def parsed(good, name):
    """One experiment's head and its pieces."""
    head, pieces, current = None, [], None
    for entry in map(json.loads, good.splitlines()[1:-1]):
        current = entry.pop("name", current)
        if current == name and "pieces" in entry:
            pieces += entry["pieces"]
        elif current == name:
            head = entry
    return head, pieces


def stage(rig, name, head, pieces):
    """The first refusal, or the answer to publishing."""
    path = STAGE.format(name)
    answer = rig.request("PUT", path, head)
    answer = answer if answer.is_error else rig.post(path, {"pieces": pieces})
    answer = answer if answer.is_error else rig.post(f"{path}/publish")
    rig.delete(path)
    return answer


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_file_is_refused_before_any_request(good, target, file, message):
    file.write_bytes(DAMAGE[message](good))
    requests = []
    result = command(target, "restore", file, before=requests.append)
    assert (result.exit_code, requests) == (2, [])
    assert message in result.stderr


def test_a_file_that_went_through_windows_still_opens(good, target, file):
    file.write_bytes(BOM_UTF8 + good.replace(b"\n", b"\r\n") + b"\r\n")
    assert f"{len(NAMES)} experiments" in succeed(target, "restore", file).stdout


def test_a_name_that_exists_stops_everything(good, target, file):
    file.write_bytes(good)
    target.create("seeded")
    before = target.dump()
    result = command(target, "restore", file)
    assert (result.exit_code, target.dump()) == (1, before)
    assert "already has seeded" in result.stderr
    result = succeed(target, "restore", file, "--skip-existing", "--json")
    assert json.loads(result.stdout) == {
        "restored": [name for name in NAMES if name != "seeded"],
        "skipped": ["seeded"],
    }
    assert target.totals("seeded") == {}


def test_a_name_taken_meanwhile_is_not_overwritten(good, target, file):
    def create(request):
        if request.path.endswith("/publish"):
            target.create("clicks")

    file.write_bytes(good)
    assert command(target, "restore", file, before=create).exit_code == 1
    assert (target.totals("clicks"), target.keys("*:stage:*")) == ({}, [])


def test_an_abandoned_transfer_is_unseen_and_expires(good, target, file):
    head, pieces = parsed(good, "clicks")
    target.request("PUT", STAGE.format("clicks"), head)
    target.post(STAGE.format("clicks"), {"pieces": pieces})
    assert refusal(target.get("/experiments/clicks")) == (404, "unknown_experiment")
    target.create()
    own = target.keys("*test:*") + target.keys("*:names")
    target.request("PUT", "/backup/test/copies/" + "0" * 32)
    passing = set(target.keys()) - set(own)
    assert len(passing) > len(pieces) + 3
    assert all(0 < target.redis.ttl(key) <= 600 for key in passing)
    target.redis.delete(*passing)
    assert refusal(target.post(STAGE.format("clicks") + "/publish")) == (404, "not_found")


def test_a_failed_backup_keeps_the_old_file(good, source, file):
    def outage(request):
        if request.method == "GET" and "/copies/" in request.path:
            raise Unreachable("no agent")

    file.write_bytes(good)
    assert "no experiments" in command(source, "backup", file).stderr
    source.create()
    assert command(source, "backup", file, before=outage).exit_code == 1
    assert command(source, "backup", file, "--experiment", "tset").exit_code == 1
    assert command(source, "backup", file.parent).exit_code == 2
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], good)


def test_a_newer_storage_format_is_refused_both_ways(good, target, file):
    head, _ = parsed(good, "clicks")
    with writing(file) as write:
        write(
            {"name": "clicks", **head, "state": head["state"] | {"format": str(NEWEST_FORMAT + 1)}}
        )
    assert "upgrade" in command(target, "restore", file).stderr
    target.create()
    target.redis.hset(target.keys("*:state")[0], "format", NEWEST_FORMAT + 1)
    assert "newer banditd" in command(target, "backup", file).stderr
    target.redis.hset(target.keys("*:state")[0], "format", 1)


def test_an_experiment_with_any_part_missing_is_refused(good, target):
    head, pieces = parsed(good, "clicks")
    for gone, piece in enumerate(pieces):
        rest = pieces[:gone] + pieces[gone + 1 :]
        for part in ([], [piece | {"items": piece["items"][:-2]}]):
            assert refusal(stage(target, "clicks", head, rest + part)) == (422, "invalid_request")
    assert refusal(stage(target, "other", head, pieces)) == (422, "invalid_request")
    assert target.keys() == []


@pytest.mark.parametrize(("name", "other"), [("shop", "segmented"), ("segmented", "shop")])
def test_what_only_another_reward_type_stores_is_refused(good, target, name, other):
    head, _ = parsed(good, name)
    if name == "segmented":  # so that the shop's third arm is not the reason
        record = json.loads(b64decode(head["record"]))
        record["settings"]["arms"].append(record["settings"]["arms"][0] | {"name": "c"})
        head["record"] = b64encode(json.dumps(record).encode()).decode()
    refused, path = set(), STAGE.format(name)
    for piece in parsed(good, other)[1]:
        assert target.request("PUT", path, head).is_success
        if target.post(path, {"pieces": [piece]}).is_error:
            refused.add(key_with(piece["key"]).suffix)
        target.delete(path)
    own = {
        "segmented": {"log:#", "weights", "failures"},
        "shop": {"cohort:#", "faded"} | set(MONEY),
    }
    assert refused - {"log"} == {"events:#", *own[other]}
    assert "log" in refused or other == "segmented"  # whose settled rows may all be in segments


@pytest.mark.parametrize("lost", ["amounts", "lift_amounts", "past_amounts", "moments", "totals:"])
def test_a_file_from_which_money_was_dropped_is_refused(good, target, lost):
    head, pieces = parsed(good, "shop")
    gone = next(piece["key"] for piece in pieces if piece["key"].startswith(lost))
    rest = [piece for piece in pieces if piece["key"] != gone]
    answer = stage(target, "shop", head | {"keys": head["keys"] - 1}, rest)
    assert refusal(answer) == (422, "invalid_request")
    assert f"'{gone}' is missing" in answer.text


def spoil(rng, head, pieces):
    texts = ["", "0", "-1", "1", "nan", "1e999", "x", "é€", "9" * 13, "9" * 14, "0.5", "1 2 3"]
    if rng.random() < 0.35:
        field = rng.choice(sorted(head["state"]))
        head["state"][field] = rng.choice(texts)
        if rng.random() < 0.3:
            del head["state"][field]
        return field, head["state"].get(field)
    piece = rng.choice(pieces)
    index = rng.randrange(len(piece["items"]))
    item = b64decode(piece["items"][index])
    at = rng.randrange(len(item) + 1)
    flipped = item[:at] + bytes([rng.choice([0, 1, 9, 127, 255])]) + item[at + 1 :]
    item = rng.choice([flipped, flipped, item[:at], item * 2, rng.choice(texts).encode()])
    piece["items"][index] = b64encode(item).decode()
    return piece["key"], index, item[:80]


@pytest.mark.parametrize("name", ["seeded", "clicks", "segmented", "shop"])
def test_a_spoiled_body_is_refused_or_harmless(good, target, name):
    rng, statuses = random.Random(1), set()
    for _ in range(60):
        head, pieces = parsed(good, name)
        change = spoil(rng, head, pieces)
        statuses.add(status := stage(target, name, head, pieces).status_code)
        if status == 204:
            path, unit = f"/experiments/{name}", {"experiment": name, "unit": 25}
            answers = [
                target.post("/observe", unit | {"reward": 1}),
                target.post("/observe", unit | {"unit": 11, "reward": 1, "event_id": "order"}),
                target.post("/choose", unit | {"unit": "new"}),
                target.patch(path, {"log_size": 20}),
                *(target.get(path + rest) for rest in ("/history", "/log")),
            ]
            target.advance(2 * DAY)
            answers.append(target.get(path))
            target.advance(-2 * DAY)
            assert max(answer.status_code for answer in answers) < 500, change
        target.clear()
    assert statuses == {204, 422}


def test_a_file_that_is_not_a_backup_is_never_replaced(source, file):
    source.create()
    file.write_text("my notes")
    result = command(source, "backup", file)
    assert (result.exit_code, file.read_text()) == (2, "my notes")
    assert "is not a backup" in result.stderr

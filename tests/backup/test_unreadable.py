"""One experiment that is damaged, or too new, costs the commands that experiment alone."""

import json
from types import SimpleNamespace
from unittest import mock

import pytest

from agent.store.formats import NEWEST_FORMAT
from banditd.backup_file import writing
from banditd_client import Choose, Client, ExperimentDamaged
from banditd_client.core import Response
from tests.backup.bench import EXPERIMENTS, command, succeed
from tests.backup.test_refusals import parsed

FAULTS = dict.fromkeys(["record", "counts", "state"], "experiment_damaged")
FAULTS["newer"] = "store_unavailable"
OUTAGE = {"error": {"code": "store_unavailable", "message": "Redis is away; try again shortly"}}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("banditd_client.core.FIRST_PAUSE", 0)


@pytest.fixture
def spoil(source):
    """Break `b`, between two sound experiments."""
    for name in "abc":
        source.create(name)
        source.observe(source.choose(name))

    def spoil(fault):
        if fault == "newer":
            source.redis.hset(source.keys("*:b:state")[0], "format", NEWEST_FORMAT + 1)
        else:
            source.redis.delete(*source.keys(f"*:b:{fault}"))

    yield spoil
    for key in source.keys("*:b:state"):
        source.redis.hset(key, "format", 1)


def named(entries):
    return [(each["name"], each["code"]) for each in entries]


def in_front_of(rig, answer):
    """A proxy that passes on each request for which `answer` has no status and body."""

    def request(method, path, content):
        if own := answer(method, path, content):
            return SimpleNamespace(status_code=own[0], content=own[1].encode())
        return rig.request(method, path, content=content)

    return SimpleNamespace(request=request)


@pytest.mark.parametrize("fault", FAULTS)
def test_list_shows_it_beside_the_rest(source, spoil, fault):
    spoil(fault)
    listed = json.loads(succeed(source, "list", "--json").stdout)
    assert [each["name"] for each in listed["experiments"]] == ["a", "c"]
    assert named(listed["unreadable"]) == [("b", FAULTS[fault])]
    for flags in ([], ["--prefix=b"]):
        shown = succeed(source, "list", *flags).stdout
        assert listed["unreadable"][0]["message"] in shown
        assert "No experiments" not in shown


def test_list_needs_no_such_field_from_an_older_agent():
    older = in_front_of(None, lambda *_: (200, '{"experiments": [], "next_cursor": null}'))
    assert json.loads(succeed(older, "list", "--json").stdout)["unreadable"] == []


def test_the_client_raises_it_or_falls_back(source, spoil):
    def send(request):
        answer = source.request(request.method, request.path, content=request.content)
        return Response(answer.status_code, None, answer.content, {})

    spoil("state")
    with mock.patch.object(Client, "_pool", return_value=SimpleNamespace(send=send)):
        client = Client(timeout=30)
        with pytest.raises(ExperimentDamaged):
            client.choose("b")
        assert client.choose("b", fallback="a").fallback
        batch = client.choose_batch([Choose("a", fallback="a"), Choose("b", fallback="a")])
        assert [each.fallback for each in batch] == [False, True]
        assert [each["name"] for each in client.list_experiments()] == ["a", "c"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_backup_saves_the_rest_and_names_it(source, target, spoil, file, fault):
    spoil(fault)
    result = command(source, "backup", file, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["experiments"], "kept" in report) == (1, ["a", "c"], False)
    assert named(report["failed"]) == [("b", FAULTS[fault])]
    assert "not saved: 'b'" in result.stderr
    assert succeed(target, "restore", file).stdout == "Restored 2 experiments.\n"


def test_nightly_backups_keep_its_last_good_copy(source, target, spoil, file):
    succeed(source, "backup", file)
    good = source.totals("b")
    spoil("counts")
    for _ in range(2):
        source.observe(source.choose("c"))
        result = command(source, "backup", file, "--json")
        assert (result.exit_code, json.loads(result.stdout)["kept"]) == (1, ["b"])
        assert "keeps its earlier copy of 'b'" in result.stderr
    succeed(target, "restore", file)
    assert (target.totals("b"), target.totals("c")) == (good, source.totals("c"))
    assert target.totals("c")["successes"] == 3


def test_a_file_whose_copy_cannot_be_carried_over_is_kept(source, spoil, file):
    succeed(source, "backup", file)
    whole = file.read_bytes()
    spoil("record")
    for earlier, flags, cause in [
        (whole, ["--experiment=b"], "no experiment could be saved"),
        (whole[:-10], [], "may hold the last copy of 'b'"),
        (whole.replace(b"backup 1", b"backup 2"), [], "may hold the last copy of 'b'"),
    ]:
        file.write_bytes(earlier)
        result = command(source, "backup", file, *flags)
        assert (result.exit_code, file.read_bytes()) == (1, earlier)
        assert cause in result.stderr


@pytest.mark.parametrize("action", ["backup", "restore"])
def test_an_outage_stops_at_once(source, target, spoil, file, action):
    def away_for_b(method, path, content):
        paths.append(path)
        return (503, json.dumps(OUTAGE)) if path.startswith("/backup/b/") else None

    succeed(source, "backup", file)
    paths, earlier = [], file.read_bytes()
    rig = source if action == "backup" else target
    result = command(in_front_of(rig, away_for_b), action, file)
    assert (result.exit_code, result.stdout, file.read_bytes()) == (1, "", earlier)
    assert "Redis is away" in result.stderr
    assert paths[-1].startswith("/backup/b/")


def test_a_restore_goes_on_past_what_is_unsound_or_too_new(good, target, file):
    with writing(file) as write:
        for name in sorted(EXPERIMENTS):
            head, pieces = parsed(good, name)
            if name == "clicks":  # an older banditd saved whichever keys were left
                head["keys"] -= 1
                pieces = [piece for piece in pieces if piece["key"] != "counts"]
            elif name == "fleeting":
                head["state"]["format"] = str(NEWEST_FORMAT + 1)
            write({"name": name, **head})
            write({"pieces": pieces})
    result = command(target, "restore", file, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["restored"]) == (1, ["guarded", "seeded", "segmented"])
    assert [each["name"] for each in report["failed"]] == ["clicks", "fleeting"]
    unsound, too_new = result.stderr.splitlines()
    assert unsound.startswith("banditd: 'clicks' cannot be restored")
    assert "'fleeting' cannot be restored: it is in storage format" in too_new
    assert target.totals("seeded")["decisions"] == 30
    assert target.keys("*clicks*") + target.keys("*:stage:*") == []


@pytest.mark.parametrize("fault", FAULTS)
def test_a_skipped_name_that_is_unreadable_is_named(source, spoil, file, fault):
    succeed(source, "backup", file)
    spoil(fault)
    result = succeed(source, "restore", file, "--skip-existing", "--json")
    assert named(json.loads(result.stdout)["unreadable"]) == [("b", FAULTS[fault])]
    assert "skipped, but 'b'" in result.stderr


def test_a_proxys_limit_on_bodies_is_named(source, target, spoil, file):
    def limit(method, path, content):
        too_large = content and path.startswith("/backup/b/")
        return (413, "<html>413 Request Entity Too Large</html>") if too_large else None

    succeed(source, "backup", file)
    result = command(in_front_of(target, limit), "restore", file)
    assert result.exit_code == 1
    assert result.stdout == "Restored 2 experiments; could not restore 1.\n"
    for words in ("'b' cannot be restored", "a proxy", "client_max_body_size 16m"):
        assert words in result.stderr

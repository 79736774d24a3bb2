"""The error table. Each refusal is checked to leave the store exactly as it was."""

import json

import pytest

from agent.http.body import MIB
from tests.agent.rig import OneServer, Rig, refusal, report

INVALID = (422, "invalid_request")
HOT = ["/choose", "/observe", "/choose/batch", "/observe/batch"]
WITH_BODIES = [("POST", path) for path in [*HOT, "/experiments"]] + [("PATCH", "/experiments/test")]


@pytest.fixture(scope="module")
def rig(redis_url):
    with Rig(OneServer(redis_url)) as rig:
        rig.create()
        yield rig


def refused(rig, expected, method, path, document=None, **options):
    before = rig.dump()
    response = rig.request(method, path, document, **options)
    assert refusal(response) == expected
    assert rig.dump() == before
    return response.json()["error"]["message"]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


BAD_BODIES = {
    "empty": b"",
    "cut short": b'{"experiment": "test"',
    "trailing text": b'{"experiment": "test"} x',
    "null": b"null",
    "array": b"[]",
    "not UTF-8": b'{"experiment": "\xff"}',
    "surrogate value": rb'{"experiment": "\ud800"}',
    "surrogate key": rb'{"\ud800": 1}',
    "NaN": b'{"requests": [NaN]}',
    "huge integer": b'{"seed": %s}' % (b"9" * 5000),
    "deep": b'{"requests": %s}' % json.dumps(nested(32)).encode(),
    "very deep": b"[" * 100_000,
}


@pytest.mark.parametrize("kind", BAD_BODIES)
def test_bad_json(rig, kind):
    for method, path in WITH_BODIES:
        refused(rig, INVALID, method, path, content=BAD_BODIES[kind])


@pytest.mark.parametrize("text", ["NaN", "-Infinity", "1e999", r'"\udc00"'])
def test_a_payload_must_be_real_json(rig, text):
    content = f'{{"arms": [{{"name": "a", "payload": [{text}]}}]}}'
    refused(rig, INVALID, "PATCH", "/experiments/test", content=content)


def test_nesting_stops_at_32_and_the_widest_payload_fits(rig):
    for payload in (nested(29), [0] * 4095):
        assert rig.update(arms=[{"name": "a", "payload": payload}])["arms"][0]["payload"] == payload
    patch = {"arms": [{"name": "a", "payload": nested(30)}]}
    assert "32 deep" in refused(rig, INVALID, "PATCH", "/experiments/test", patch)


def test_a_very_wide_body_is_refused_before_validation(rig):
    wide = dict.fromkeys(map(str, range(5000)))
    for method, path in WITH_BODIES:
        assert "5000 items" in refused(rig, INVALID, method, path, wide)


BAD_SETTINGS = [
    ("arms", []),
    ("arms", ["a", "a"]),
    ("arms", [""]),
    ("arms", [3]),
    ("arms", ["a\x1b[2J"]),
    ("arms", ["a" * 201]),
    ("arms", list(map(str, range(1001)))),
    ("arms", [{"name": "a", "payload": "é" * 4096}]),
    ("arms", [{"name": "a", "prior": {"alpha": 0, "beta": 1}}]),
    ("arms", [{"name": "a", "prior": {"alpha": 10**400, "beta": 1}}]),
    ("arms", [{"name": "a", "imported": {"successes": -1, "failures": 1}}]),
    ("arms", [{"name": "a", "imported": {"successes": 10**400, "failures": 1}}]),
    ("arms", [{"name": "a", "imported": {"successes": 1, "trials": 2}}]),
    ("policy", "no_such_policy"),
    ("policy", {"name": "epsilon_greedy", "epsilon": 2}),
    ("policy", {"name": "thompson", "epsilon": 0.1}),
    ("window_seconds", 0),
    ("window_seconds", 90 * 86_400 + 1),
    ("window_seconds", "60"),
    ("seed", 2**64),
    ("seed", True),
    ("reward_type", "real"),
    ("feedback", "clicks"),
    ("sticky_seconds", -1),
    ("sticky_seconds", "60"),
    ("sticky_seconds", 10**30),
    ("min_share", -0.1),
    ("min_share", 1.1),
    ("holdout", -0.1),
    ("holdout", 1.1),
    ("holdout", "0.1"),
    ("pinned", "no such arm"),
    ("pinned", 0),
    ("half_life_seconds", 0),
    ("half_life_seconds", 10**400),
    ("confidence", 1),
    ("margin", -0.1),
    ("log_size", -1),
    ("history_size", 0),
    ("public_observe", "yes"),
    ("delete_after_idle_seconds", 0),
    ("delete_after_idle_seconds", 10**30),
]


@pytest.mark.parametrize(("field", "value"), BAD_SETTINGS)
def test_a_bad_or_unsupported_setting_is_named(rig, field, value):
    settings = {"name": "new", "arms": ["a"], field: value}
    assert refused(rig, INVALID, "POST", "/experiments", settings).startswith(field)
    assert refused(rig, INVALID, "PATCH", "/experiments/test", {field: value}).startswith(field)


def test_a_patch_is_refused_whole(rig):
    for field, value in {
        "name": "other",
        "feedback": "successes_only",
        "window_seconds": 5,
        "seed": 1,
    }.items():
        patch = {"arms": ["c"], field: value}
        assert refused(rig, INVALID, "PATCH", "/experiments/test", patch).startswith(field)
    one_too_many = {"arms": list(map(str, range(999)))}
    assert "1000" in refused(rig, INVALID, "PATCH", "/experiments/test", one_too_many)


@pytest.mark.parametrize(
    "fields",
    [
        '"arm": "a"',
        '"cancel": false',
        '"reward": 1, "cancel": true',
        '"reward": 1, "rewrd": 1',
        *(f'"reward": {r}' for r in ["null", "0.5", "2", "-1", '"1"', "NaN", "1e999", "9" * 30]),
    ],
)
def test_feedback_that_would_teach_nothing(rig, fields):
    content = f'{{"decision_id": "{rig.choose()["decision_id"]}", {fields}}}'
    refused(rig, INVALID, "POST", "/observe", content=content)


def test_bad_chooses_batches_and_queries(rig):
    for field, value in [
        *(("unit", unit) for unit in ("", "u" * 257, 1.5, True, ["u"])),
        *(("eligible", arms) for arms in ([], ["no such arm"], "a", [0])),
        ("context", {"undeclared": 1}),
    ]:
        request = {"experiment": "test", field: value}
        assert refused(rig, INVALID, "POST", "/choose", request).startswith(field)
    batch = {"requests": [{"experiment": "test"}] * 1001}
    assert "1000" in refused(rig, INVALID, "POST", "/choose/batch", batch)
    for limit in ("0", "1001", "x"):
        assert refused(rig, INVALID, "GET", f"/experiments?limit={limit}").startswith("limit")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("method", "path"), WITH_BODIES)
def test_size_limits(rig, method, path, chunked):
    def content(size):
        padded = b"[]".ljust(size)

        async def chunks():
            for start in range(0, size, MIB // 4):
                yield padded[start : start + MIB // 4]

        return chunks() if chunked else padded

    limit = MIB if path in HOT else 16 * MIB
    refused(rig, INVALID, method, path, content=content(limit))
    refused(rig, (413, "too_large"), method, path, content=content(limit + 1))


def test_what_is_not_there(rig):
    unknown = (404, "unknown_experiment")
    refused(rig, unknown, "POST", "/choose", {"experiment": "nope"})
    for method in ("GET", "PATCH", "DELETE"):
        refused(rig, unknown, method, "/experiments/nope", {})
    real = rig.choose()["decision_id"]
    for wrong in ("", "按鈕", real[:-1], real + "\n", "x" + real, real.replace(".A", ".B", 1)):
        refused(rig, (404, "unknown_decision"), "POST", "/observe", report(wrong))
    refused(rig, (404, "not_found"), "GET", "/nope")
    refused(rig, (405, "method_not_allowed"), "GET", "/choose")


def test_conflicts_and_expiry(redis_rig):
    rig = redis_rig
    rig.create(arms=["a"], window_seconds=60)
    refused(
        rig, (409, "experiment_exists"), "POST", "/experiments", {"name": "test", "arms": ["z"]}
    )
    settled, late = rig.choose_many(2)
    rig.observe(settled)
    for other in (0, None):
        refused(rig, (409, "conflicting_reward"), "POST", "/observe", report(settled, other))
    refused(rig, (409, "arm_mismatch"), "POST", "/observe", report(late, arm="b"))
    rig.update(arms=[{"name": "a", "active": False}])
    refused(rig, (409, "no_eligible_arm"), "POST", "/choose", {"experiment": "test"})
    rig.advance(62)
    assert rig.totals() == {"decisions": 2, "successes": 1, "expired": 1}
    expected = rig.dump()
    expected[rig.keys("*:state")[0]][b"late"] = b"1"  # its only traces feed a warning
    assert refusal(rig.post("/observe", report(late))) == (410, "decision_expired")
    found = rig.dump()
    assert list(found.pop(rig.keys("*:recent")[0])) == [b"late"]
    assert found == expected

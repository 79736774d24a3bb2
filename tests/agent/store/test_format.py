from agent.store.formats import NEWEST_FORMAT
from tests.agent.rig import NAME, refusal, report


def test_a_newer_stored_format_is_refused_and_left_alone(rig):
    rig.create()
    decision = rig.choose()
    key = rig.store.state_key(NAME)
    rig.redis.hset(key, "format", NEWEST_FORMAT + 1)
    before = rig.dump()
    for worker in (rig, rig.worker()):
        for response in (
            worker.post("/choose", {"experiment": NAME}),
            worker.post("/observe", report(decision)),
            worker.post("/experiments", {"name": NAME, "arms": ["a"]}),
            worker.get(f"/experiments/{NAME}"),
            worker.patch(f"/experiments/{NAME}", {"arms": ["c"]}),
            worker.delete(f"/experiments/{NAME}"),
        ):
            assert refusal(response) == (503, "store_unavailable")
            assert "upgrade" in response.text
    assert rig.dump() == before
    rig.redis.hset(key, "format", 1)
    assert rig.observe(decision)["status"] == "recorded"

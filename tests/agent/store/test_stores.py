"""Each kind of store in ordinary use: TLS, a limited user, prefixes and many shards."""

import re
from importlib.resources import files

import pytest

from tests.agent.acl import RELEASED_RULES, documented_rules, limited_url
from tests.agent.rig import NAME, OneServer, Rig, Servers, body, refusal, report
from tests.clusters import ClusterStore, SentinelStore, ask
from tests.processes import Certificate, RedisProcess


def listed(worker):
    return [experiment["name"] for experiment in body(worker.get("/experiments"))["experiments"]]


def live_a_whole_life(rig, name=NAME):
    rig.create(name)
    decision = rig.choose(name, unit="u")
    assert rig.choose(name, unit="u")["decision_id"] == decision["decision_id"]
    assert rig.observe_many([decision, decision]) == ["recorded", "duplicate"]
    rig.update(name, arms=["a", "b", "c"])
    rig.observe_many(rig.choose_many(3, name), 0)
    assert rig.totals(name) == {"decisions": 4, "successes": 1, "failures": 3}
    assert name in listed(rig)
    assert rig.get("/readyz").status_code == 200


@pytest.mark.parametrize("kind", [RedisProcess, SentinelStore, ClusterStore])
def test_tls_and_a_user_limited_to_the_prefix(kind, tmp_path):
    with kind(tls=Certificate(tmp_path), password="root") as store, Rig(Servers(store)) as rig:
        url = limited_url(store.url, getattr(store, "nodes", [store]), f"{rig.prefix}:")
        assert url.startswith("rediss")
        live_a_whole_life(rig.worker(redis_url=url))
        outside = rig.worker(redis_url=url, key_prefix="other")
        response = outside.post("/experiments", {"name": NAME, "arms": ["a"]})
        assert refusal(response) == (503, "store_unavailable")


def test_the_documented_user_has_the_commands_in_use_and_no_others():
    lua = "".join(path.read_text() for path in files("agent").rglob("*.lua"))
    called = {name.lower() for name in re.findall(r"\(\s*'([A-Z]{3,})'", lua)}
    granted = {rule[1:] for rule in documented_rules() if rule.startswith("+")}
    assert granted == called | {"ping", "eval", "evalsha", "wait", "cluster|slots"}


def test_the_user_of_the_first_release_is_still_enough():
    """Every test under `limited_url` therefore runs as that user."""
    assert documented_rules() == RELEASED_RULES.split()


def test_two_prefixes_do_not_see_each_other(rig):
    other = rig.worker(key_prefix=f"{rig.prefix}:b")
    rig.create()
    decision = rig.choose(unit="u")
    assert listed(other) == []
    assert refusal(other.get(f"/experiments/{NAME}")) == (404, "unknown_experiment")
    other.create(arms=["x"])
    assert refusal(other.post("/observe", report(decision)))[1] == "unknown_decision"
    assert other.choose(unit="u")["arm"] == "x"
    assert other.delete(f"/experiments/{NAME}").status_code == 204
    assert rig.observe(decision)["status"] == "recorded"
    assert rig.totals() == {"decisions": 1, "successes": 1}


def test_a_cluster_lists_experiments_from_every_node(cluster_backend):
    store, names = cluster_backend.store, [f"e{i:02}" for i in range(40)]
    with Rig(cluster_backend) as rig:
        for name in names:
            rig.create(name)
        assert all(ask(node, "KEYS", f"{rig.prefix}:*:state") for node in store.nodes)
        assert listed(rig) == names
        assert listed(rig.worker(redis_url=store.nodes[1].url)) == names
        live_a_whole_life(rig)


def test_a_seed_or_a_sentinel_that_is_down_is_passed_over(cluster_backend, sentinel_backend):
    with RedisProcess() as gone:
        pass
    for backend in (cluster_backend, sentinel_backend):
        with Rig(backend) as rig:
            url = backend.url.replace("@", f"@127.0.0.1:{gone.port},")
            live_a_whole_life(rig.worker(redis_url=url))


def test_a_database_under_sentinel(sentinel_backend):
    store = sentinel_backend.store
    with Rig(OneServer(store.master().url.replace("/0", "/3"))) as rig:
        live_a_whole_life(rig.worker(redis_url=f"{store.url}/3"))
        assert listed(rig) == [NAME]
        assert listed(rig.worker(redis_url=store.url)) == []


def test_an_option_in_the_url_cannot_turn_replies_into_text(redis_rig, redis_url):
    live_a_whole_life(redis_rig.worker(redis_url=f"{redis_url}?decode_responses=True"))

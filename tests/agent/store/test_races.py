from collections import Counter

from tests.agent.rig import NAME, body, outcome, report


def race(rig, plans):
    """Each worker sends its batches one after another. Gives every decision."""

    async def play(worker, sizes):
        decisions = []
        for size in sizes:
            batch = {"requests": [{"experiment": NAME}] * size}
            decisions += body(await worker.send("POST", "/choose/batch", batch))["results"]
        return decisions

    workers = [rig.worker() for _ in plans]
    for worker in workers:
        worker.state()  # so that all start from the same turn
    return [d for part in rig.together(map(play, workers, plans)) for d in part]


def observe_at_once(rig, reports):
    workers = [rig, rig.worker()]
    sends = [workers[i % 2].send("POST", "/observe", r) for i, r in enumerate(reports)]
    return [outcome(response.json()) for response in rig.together(sends)]


def test_fifty_identical_observes_count_once(rig):
    rig.create()
    outcomes = observe_at_once(rig, [report(rig.choose())] * 50)
    assert Counter(outcomes) == {"recorded": 1, "duplicate": 49}
    assert rig.totals() == {"decisions": 1, "successes": 1}


def test_of_rival_rewards_one_is_final(rig):
    rig.create()
    decision, rewards = rig.choose(), [0, 1, None] * 10
    outcomes = observe_at_once(rig, [report(decision, reward) for reward in rewards])
    assert Counter(outcomes) == {"recorded": 1, "duplicate": 9, "conflicting_reward": 20}
    count = {0: "failures", 1: "successes", None: "cancelled"}[rewards[outcomes.index("recorded")]]
    assert rig.totals() == {"decisions": 1, count: 1}


def test_the_warm_start_issues_each_arm_once(rig):
    arms = [f"arm{k}" for k in range(300)]
    rig.create(arms=arms, policy="greedy")
    decisions = race(rig, [[140, 140], [1] * 20])
    assert sorted(decision["arm"] for decision in decisions) == sorted(arms)


def test_racing_workers_share_one_seeded_stream(rig):
    for name in (NAME, "alone"):
        rig.create(name, "abcdefgh", seed=7, policy="random")
    raced = race(rig, [[400, 400], [1] * 20 + [180]])
    alone = rig.choose_many(1000, "alone")
    assert Counter(d["arm"] for d in raced) == Counter(d["arm"] for d in alone)
    after = [[d["arm"] for d in rig.choose_many(30, name)] for name in (NAME, "alone")]
    assert after[0] == after[1]


def test_a_turn_claimed_by_a_worker_that_died_lapses(rig):
    rig.create(seed=1)
    lease = {"lease": "nobody", "lease_until": int(rig.now() * 1000) + 50}
    rig.redis.hset(rig.store.state_key(NAME), mapping=lease)
    rig.choose()
    assert rig.now() * 1000 >= lease["lease_until"]


def test_one_of_two_creates_wins(rig):
    settings = {"name": NAME, "arms": ["a"]}
    responses = rig.together(w.send("POST", "/experiments", settings) for w in (rig, rig.worker()))
    assert sorted(response.status_code for response in responses) == [201, 409]


def test_no_racing_patch_is_lost(rig):
    rig.create(arms=["a"])
    workers = [rig, rig.worker()]
    rig.together(
        workers[i % 2].send("PATCH", f"/experiments/{NAME}", {"arms": [arm]})
        for i, arm in enumerate("bcdefg")
    )
    assert sorted(arm["name"] for arm in rig.state()["arms"]) == list("abcdefg")

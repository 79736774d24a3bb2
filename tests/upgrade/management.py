"""Each agent serves, changes, lists and deletes what the other one wrote."""

import itertools
import random
import time

from tests.upgrade.agreement import check_lists, differences

IDLE = "delete_after_idle_seconds"
BRIEF_SECONDS = 3


def every_life(agents, one_in=1):
    """Create, change, delete and create again, by either agent, lasting or deleted when idle."""
    steps = list(itertools.product(agents, (None, 3600)))
    lives = {
        f"life.{number}": life
        for number, life in enumerate(itertools.product(steps, steps, agents, steps))
        if number % one_in == 0
    }
    for name, ((creator, idle), *_) in lives.items():
        creator.call("POST", "/experiments", {"name": name, "arms": ["a"], IDLE: idle})
    check_lists(agents, "life.", lives)

    for name, (_, (changer, idle), *_) in lives.items():
        _change(agents, changer, name, {IDLE: idle, "pinned": "b", "log_size": 1_000_000})
    check_lists(agents, "life.", lives)
    unlike = list(differences(*(agent.listing("life.") for agent in agents)))
    assert not unlike, f"the lists differ: {unlike}"

    left = set(lives)
    for deleter in agents:
        for name in [name for name, life in lives.items() if life[2] is deleter]:
            deleter.call("DELETE", f"/experiments/{name}")
            left.remove(name)
        check_lists(agents, "life.", left)

    for name, (*_, (creator, idle)) in lives.items():
        creator.call("POST", "/experiments", {"name": name, "arms": ["c"], IDLE: idle})
        for agent in agents:  # each still remembers the experiment that had this name
            arm = agent.call("POST", "/choose", {"experiment": name})["arm"]
            assert arm == "c", f"{agent} served {arm} from the deleted {name}"
    check_lists(agents, "life.", lives)
    for agent in agents:
        counts = {entry["decisions"] for entry in agent.listing("life.")}
        assert counts == {len(agents)}, f"{agent}: new experiments have {counts} decisions"
    for name in lives:
        agents[0].call("DELETE", f"/experiments/{name}")
    check_lists(agents, "life.", [])
    return len(lives)


def _change(agents, changer, name, settings):
    for agent in agents:  # so that each holds a copy which the change outdates
        agent.call("POST", "/choose", {"experiment": name})
    changer.call("PATCH", f"/experiments/{name}", settings | {"arms": ["b"]})
    for agent in agents:
        arm = agent.call("POST", "/choose", {"experiment": name})["arm"]
        assert arm == "b", f"{agent} ignores the pin that {changer} put on {name}"
        state = agent.state(name)
        assert state.items() >= settings.items(), f"{agent} lost {changer}'s change: {state}"


def idle_experiments(agents):
    """One agent's use or change outlasts the expiry that the other set. The unused go."""
    users, kept = {}, []
    for creator, other in itertools.permutations(agents):
        names = [f"idle.{creator.version}.{fate}" for fate in ("left", "used", "longer", "lasting")]
        for name in names:
            creator.call("POST", "/experiments", {"name": name, "arms": ["a"], IDLE: BRIEF_SECONDS})
            other.call("POST", "/choose", {"experiment": name, "unit": "first"})
        _, used, longer, lasting = names
        other.call("PATCH", f"/experiments/{longer}", {IDLE: 3600})
        other.call("PATCH", f"/experiments/{lasting}", {IDLE: None})
        users[used] = other
        kept += [used, longer, lasting]
    end = time.monotonic() + BRIEF_SECONDS + 1.5
    while time.monotonic() < end:
        time.sleep(0.2)
        for name, user in users.items():
            user.call("POST", "/choose", {"experiment": name})
    check_lists(agents, "idle.", kept)
    for name, user in users.items():
        user.call("PATCH", f"/experiments/{name}", {IDLE: 3600})
    for agent, name in itertools.product(agents, kept):
        again = agent.call("POST", "/choose", {"experiment": name, "unit": "first"})
        assert again["repeat"], f"{agent}: {name} lost a unit to its earlier expiry"


def one_seeded_stream(agents, seed):
    """Agents that take turns make the decisions that the first would have made alone."""
    for policy in ("auto", "thompson", "epsilon_greedy"):
        alone = _play(agents[:1], f"seeded.{policy}.alone", policy, seed)
        shared = _play(agents, f"seeded.{policy}.shared", policy, seed)
        assert shared == alone, f"a seeded {policy} chose {shared}, and alone {alone}"


def _play(agents, name, policy, seed):
    settings = {"name": name, "arms": list("abc"), "policy": policy, "seed": seed, "holdout": 0.2}
    agents[-1].call("POST", "/experiments", settings)
    rewards, turns, arms = random.Random(seed), random.Random(seed + 1), ""
    for _ in range(40):
        decision = turns.choice(agents).call("POST", "/choose", {"experiment": name})
        outcome = {"decision_id": decision["decision_id"], "reward": rewards.randrange(2)}
        turns.choice(agents).call("POST", "/observe", outcome)
        arms += decision["arm"]
    return arms

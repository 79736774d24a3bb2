"""Verdicts and webhooks while agents are killed: `python -m tests.chaos.watchers [ROUNDS]`."""

import random
import sys
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime

import httpx

from tests.processes import AgentProcess, RedisProcess, wait_until
from tests.receiver import SECRET, Receiver

AT_ONCE = 10  # experiments, in each round
EXPECTED = {
    "decide": ["created", "arm_dropped", "verdict", "finished"],
    "earn": ["created", "verdict"],
}


def give_evidence(agent, names):
    with httpx.Client(base_url=agent.url, timeout=30) as http:
        requests = [{"experiment": name} for name in names for _ in range(80)]
        for name in names:
            settings = {"name": name, "arms": ["a", "b"], "policy": "random"}
            http.post("/experiments", json=settings | {"goal": goal(name)}).raise_for_status()
        made = http.post("/choose/batch", json={"requests": requests}).json()["results"]
        rewards = [{"decision_id": d["decision_id"], "reward": d["arm"] == "b"} for d in made]
        http.post("/observe/batch", json={"requests": rewards}).raise_for_status()
    return time.time()


def goal(name):
    return name.partition(".")[0]


def run(rounds, seed=1):
    """The problems, and a line of figures. In each round, the agent with the evidence dies."""
    rng, evident = random.Random(seed), {}

    def answer(event):
        time.sleep(rng.random() / 20)
        # After a third refusal, the next try would be minutes away.
        tries = sum(each["id"] == event["id"] for each in receiver.posts)
        return 500 if rng.random() < 0.2 and tries <= 2 else 200

    with ExitStack() as stack:
        receiver, store = stack.enter_context(Receiver(answer)), stack.enter_context(RedisProcess())
        flags, env = (
            ("--redis-url", store.url, "--webhook", receiver.url),
            {"BANDITD_WEBHOOK_SECRET": SECRET},
        )
        agents = [stack.enter_context(AgentProcess(*flags, env=env)) for _ in range(2)]
        for number in range(rounds):
            rng.shuffle(agents)
            names = [f"{kind}.{number}.{n}" for kind in EXPECTED for n in range(AT_ONCE // 2)]
            evident |= dict.fromkeys(names, give_evidence(agents[0], names))
            time.sleep(rng.choice([0.3, 1.5]) * rng.random())
            agents[0].kill()
            if number < rounds - 1:  # the last one stays dead, so the other must notice by itself
                agents[0].start()
        wanted = sum(len(EXPECTED[goal(name)]) for name in evident)
        wait_until(lambda: len(receiver.taken) >= wanted, 200)
        with httpx.Client(base_url=agents[1].url, timeout=30) as http:
            events = {
                name: http.get(f"/experiments/{name}/events").json()["events"] for name in evident
            }

    problems, slowest = [], 0.0
    for name, found in events.items():
        if (types := [event["type"] for event in found]) != EXPECTED[goal(name)]:
            problems.append(f"{name} has the events {types}")
        if [receiver.taken.get(e["id"]) for e in found] != [
            e | {"experiment": name} for e in found
        ]:
            problems.append(f"the receiver lacks an event of {name}")
        if goal(name) == "decide":
            finished = datetime.fromisoformat(found[-1]["time"]).timestamp()
            slowest = max(slowest, finished - evident[name])
    repeated = sum(times > 1 for times in Counter(e["id"] for e in receiver.posts).values())
    return problems, (
        f"{rounds} kills, {len(events)} verdicts and {wanted} events, of which {repeated} were "
        f"posted again. The slowest finish came {slowest:.2f} s after its evidence."
    )


if __name__ == "__main__":
    found, figures = run(int(sys.argv[1]) if sys.argv[1:] else 40)
    print(*found, figures, sep="\n")
    sys.exit(bool(found))

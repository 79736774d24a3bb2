"""An experiment with context, and visitors for it: phones like `a`, and desktops like `b`."""

import random

from tests.agent.rig import NAME, body, outcome, report

FEATURES = {"device": "category", "basket": "number", "query": {"type": "vector", "size": 2}}
LIKES = {"phone": "a", "desktop": "b"}


def visitors(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "device": rng.choice(list(LIKES)),
            "basket": round(rng.lognormvariate(3, 1), 2),
            "query": [round(rng.gauss(0, 1), 3) for _ in range(2)],
        }
        for _ in range(count)
    ]


def choose_for(worker, contexts, name=NAME, **fields):
    requests = [{"experiment": name, "context": each, **fields} for each in contexts]
    return body(worker.post("/choose/batch", {"requests": requests}))["results"]


def send(worker, reports):
    answers = body(worker.post("/observe/batch", {"requests": reports}))["results"]
    return list(map(outcome, answers))


def visit(worker, count, seed=0, *, likes=LIKES, reward=1, silent=False, name=NAME):
    """Eight in ten take the arm that they like, and one in ten another."""
    rng, contexts = random.Random(seed), visitors(count, seed)
    decisions = choose_for(worker, contexts, name)
    wins = [
        rng.random() < (0.8 if likes[context["device"]] == decision["arm"] else 0.1)
        for context, decision in zip(contexts, decisions, strict=True)
    ]
    reports = [report(each, reward * won) for each, won in zip(decisions, wins, strict=True)]
    assert set(send(worker, [each for each in reports if each["reward"] or not silent])) <= {
        "recorded"
    }
    return list(zip(contexts, decisions, wins, strict=True))


def explain(worker, name=NAME, **context):
    arms = body(worker.post(f"/experiments/{name}/explain", {"context": context}))["arms"]
    return {arm["name"]: {"share": arm["share"], **arm["belief"]} for arm in arms}


def beliefs(worker, name=NAME):
    """A flat list of figures, by which two models can be compared."""
    arms = [arm for each in visitors(3, 99) for arm in explain(worker, name, **each).values()]
    return [figure for arm in arms for figure in arm.values()]


def segments(worker, by, name=NAME):
    return body(worker.get(f"/experiments/{name}/segments", params={"by": by}))["segments"]

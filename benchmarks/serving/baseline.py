"""The service that a team would write itself: Thompson sampling on FastAPI and async redis-py.

A choose is one read and one write, and an observe is one script, which counts a reward once.
It has no propensities, log, units or access checks.
"""

import os
import random
import uuid
from typing import Any, Literal

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel
from redis.asyncio import Redis

app = FastAPI()
redis: Any = Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)
settle = redis.register_script("""
local decision = redis.call('GETDEL', KEYS[1])
if not decision then return nil end
local experiment, arm = string.match(decision, '(.-) (.*)')
redis.call('HINCRBY', 'experiment:' .. experiment, arm .. ARGV[1], 1)
return {experiment, arm}
""")


class Experiment(BaseModel):
    name: str
    arms: list[str]


class Choose(BaseModel):
    experiment: str


class Observe(BaseModel):
    decision_id: str
    reward: Literal[0, 1]


@app.post("/experiments")
async def create(experiment: Experiment) -> None:
    counts = {f"{arm}:{reward}": 0 for arm in experiment.arms for reward in (0, 1)}
    await redis.hset(f"experiment:{experiment.name}", mapping=counts)


@app.post("/choose")
async def choose(request: Choose) -> dict[str, str]:
    counts = await redis.hgetall(f"experiment:{request.experiment}")
    if not counts:
        raise HTTPException(404)
    arm = max(
        (field[:-2] for field in counts if field.endswith(":1")),
        key=lambda arm: random.betavariate(
            int(counts[f"{arm}:1"]) + 1, int(counts[f"{arm}:0"]) + 1
        ),
    )
    decision_id = uuid.uuid4().hex
    await redis.set(f"decision:{decision_id}", f"{request.experiment} {arm}", ex=86_400)
    return {"decision_id": decision_id, "experiment": request.experiment, "arm": arm}


@app.post("/observe")
async def observe(request: Observe) -> dict[str, str]:
    found = await settle(keys=[f"decision:{request.decision_id}"], args=[f":{request.reward}"])
    if found is None:
        raise HTTPException(404)
    return {"experiment": found[0], "arm": found[1], "status": "recorded"}

"""The public surface of a version. As a command, this keeps the release's in `released/`."""

import json
import subprocess
import sys
from pathlib import Path

from tests.upgrade.release import fetch
from tests.upgrade.versions import RELEASED, Agent

KEPT = Path(__file__).with_name("released")
PARTS = ("openapi", "commands", "client")


def kept():
    return {part: json.loads((KEPT / f"{part}.json").read_text()) for part in PARTS}


def of(agent):
    python = fetch().python if agent.version == RELEASED else [sys.executable, "-P"]
    described = subprocess.check_output([*python, Path(__file__).with_name("describe.py")])
    return {"openapi": agent.call("GET", "/openapi.json")} | json.loads(described)


def breaks(released, current):
    """For the commands or the client: {owner: {member: {trait: value}}}. None is "has none"."""
    for owner, members in released.items():
        if owner not in current:
            yield f"{owner}: is gone"
            continue
        for member, traits in current[owner].items():
            if traits.get("required") and not members.get(member, {}).get("required"):
                yield f"{owner} {member}: is newly required"
        for member, traits in members.items():
            if member not in current[owner]:
                yield f"{owner} {member}: is gone"
                continue
            for trait, was in traits.items():
                now = current[owner][member].get(trait)
                if now != was and not _wider(trait, was, now):
                    yield f"{owner} {member}: {trait} was {was} and is {now}"


def _wider(trait, was, now):
    if trait in ("minimum", "maximum", "choices") and None in (was, now):
        return now is None
    match trait:
        case "minimum":
            return now < was
        case "maximum":
            return now > was
        case "choices":
            return set(now) >= set(was)
        case "required":
            return True  # the other direction is reported above
        case "always":
            return now
    return was is None


if __name__ == "__main__":
    with Agent(RELEASED, "--memory") as released:
        for part, description in of(released).items():
            (KEPT / f"{part}.json").write_text(json.dumps(description, indent=1) + "\n")

"""An upgrade and its rollback under load, on one Redis, and then backups in both directions."""

import itertools
import time
from contextlib import ExitStack

from tests.processes import RedisProcess
from tests.upgrade import management
from tests.upgrade.agreement import check_lists, check_nothing_lasts, differences, story
from tests.upgrade.ledger import miscounts
from tests.upgrade.traffic import ROUTES, Traffic
from tests.upgrade.versions import CURRENT, RELEASED, Agent

LASTING = {
    "explicit": {},
    "silent": {"feedback": "successes_only"},
    "fading": {"half_life_seconds": 20_000},
    "seeded": {"seed": 7, "policy": "thompson"},
    "holdout": {"holdout": 0.3, "warm_start": False},
    "idle": {"delete_after_idle_seconds": 3600},
    "combined": {
        "feedback": "successes_only",
        "half_life_seconds": 20_000,
        "delete_after_idle_seconds": 3600,
        "log_size": 50,
    },
}
# Their windows close during the run, so each agent expires the other's decisions.
CLOSING = {
    "closing": {"window_seconds": 2, "sticky_seconds": 3600},
    "closing-silent": {"window_seconds": 2, "sticky_seconds": 3600, "feedback": "successes_only"},
}


def run(seed, times, say, pause=0, one_life_in=1):
    """Each stage lasts until every way of settling the other's decision was seen `times` times."""
    with ExitStack() as stack:
        store = stack.enter_context(RedisProcess("--appendonly", "yes", "--appendfsync", "always"))
        old, new = (Agent(version, "--redis-url", store.url) for version in (RELEASED, CURRENT))
        stack.callback(old.close)
        stack.callback(new.close)
        rollout = Rollout(store, old, new, Traffic(seed, pause), seed, times, say)
        rollout.one_life_in = one_life_in
        rollout.upgrade_and_roll_back()
        rollout.move_backup(old, new)
        rollout.move_backup(new, old)
        rollout.delete_all(old)
        return rollout.traffic


class Rollout:
    one_life_in = 1

    def __init__(self, store, old, new, traffic, seed, times, say):
        self.store, self.old, self.new, self.agents = store, old, new, (old, new)
        self.seed, self.times, self.say = seed, times, say
        self.traffic, self.lasting = traffic, []

    def upgrade_and_roll_back(self):
        old, new, traffic = self.old, self.new, self.traffic
        self.join(old)
        self.create(old)
        with traffic.flowing():
            self.cross((old, old))
            self.say("the released agent serves alone")
            self.join(new)
            self.create(new)
            self.change(old)
            self.change(new)
            lives = management.every_life(self.agents, self.one_life_in)
            management.idle_experiments(self.agents)
            management.one_seeded_stream(self.agents, self.seed)
            self.say(f"they agree on {lives} lives of an experiment, on idle ones and on seeds")
            self.cross((old, new), (new, old))
            self.say("they settle each other's decisions")
            self.leave(old)
            self.cross((old, new))
            self.say("upgraded: the current agent serves alone")
            self.join(old)
            self.leave(new)
            self.cross((new, old))
            self.say("rolled back: the released agent serves alone")
            self.join(new)
        self.audit()
        self.say("both agents' counts match the ledger, and their reports each other")

    def move_backup(self, source, target):
        file = source.directory / "state.backup"
        names = [entry["name"] for entry in source.listing()]
        before = self.stories(self.old)
        if source is self.new:
            self.drop_added_keys()
        source.run("backup", file)
        self.delete_all(source)
        target.run("restore", file)
        check_lists(self.agents, "", names)
        changed = list(differences(before, self.stories(self.old)))
        assert not changed, f"{source}'s backup, restored by {target}: {changed[:10]}"
        with self.traffic.flowing():
            self.cross((source, target))
        self.audit()
        self.say(f"{target} restored {source}'s backup, and its ids and units work")

    def drop_added_keys(self):
        """The release cannot restore a key that it does not know, and refuses such a backup."""
        with self.store.client() as client:
            for pattern in ("*:owners:*", "*:events*", "*:failures", "*:journal", "*:watch"):
                for key in client.scan_iter(pattern, 1000):
                    client.delete(key)

    def join(self, agent):
        agent.start().call("GET", "/readyz")
        self.traffic.agents.append(agent)

    def leave(self, agent):
        self.traffic.drain(agent)
        assert agent.stop() == 0, f"{agent} did not stop cleanly:\n{agent.output}"

    def create(self, agent):
        for kind, settings in (LASTING | CLOSING).items():
            name = f"{agent.version}.{kind}"
            arms = ["a", {"name": "按鈕", "payload": {"text": [1, None]}}]
            agent.call("POST", "/experiments", {"name": name, "arms": arms} | settings)
            self.traffic.experiments.append(name)
            self.lasting += [name] if kind in LASTING else []

    def change(self, agent):
        for name in self.traffic.experiments:
            agent.call("PATCH", f"/experiments/{name}", {"arms": [f"added by {agent}"]})

    def cross(self, *pairs):
        """Wait for the second of each pair to follow up on the first's decisions, in every way."""
        ways = [*itertools.product(("settle", "resend"), ROUTES), ("repeat", "unit")]
        wanted = [
            (act, name, route, first.version, second.version)
            for (act, route), name, (first, second) in itertools.product(ways, self.lasting, pairs)
        ]
        self.traffic.wait_for(wanted, self.times)

    def audit(self):
        entries = self.traffic.entries
        closing = [entry.closes_at for entry in entries if entry.experiment not in self.lasting]
        time.sleep(max(0, max(closing) + 1.1 - time.time()))  # a window may stay open 1 s more
        problems = [
            f"{agent}: {problem}"
            for agent, name in itertools.product(self.agents, self.traffic.experiments)
            for problem in miscounts(agent.state(name), entries)
        ]
        problems += differences(self.stories(self.old), self.stories(self.new))
        assert not problems, "\n".join(problems[:30])

    def stories(self, agent):
        return {name: story(agent, name) for name in self.traffic.experiments}

    def delete_all(self, agent):
        for entry in agent.listing():
            agent.call("DELETE", f"/experiments/{entry['name']}")
        check_nothing_lasts(self.store)  # before a list has the chance to tidy up
        check_lists(self.agents, "", [])

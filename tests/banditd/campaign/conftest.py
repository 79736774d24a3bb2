from uuid import uuid4

import pytest

from tests.banditd.test_commands import run


class Campaign:
    def __init__(self, client, url, path, arms, settings):
        self.client, self.url, self.path, self.name = client, url, path, f"csv-{uuid4().hex}"
        client.create_experiment(self.name, arms, **settings)

    def run(self, command, content, *flags):
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return run(self.url, command, self.name, str(self.path), *map(str, flags))

    def choose(self, *units):
        return [self.client.choose(self.name, unit=unit).decision_id for unit in units]

    def counts(self):
        arms = self.client.get_experiment(self.name)["arms"]
        names = ("successes", "failures", "pending", "cancelled")
        counts = {name: sum(arm[name] for arm in arms) for name in names}
        counts["total"] = round(sum(arm["amount"]["total"] for arm in arms if "amount" in arm), 2)
        return {name: count for name, count in counts.items() if count}

    def log(self):
        return self.client.read_log(self.name).rows


@pytest.fixture
def campaign(client, agent_url, tmp_path):
    def campaign(arms=("a",), **settings):
        return Campaign(client, agent_url, tmp_path / "in.csv", list(arms), settings)

    return campaign

"""`banditd update`."""

from functools import cache

from banditd import settings
from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.state import print_state
from banditd.terminal import BAD_INPUT, fail


def update(
    name: Name,
    arms: settings.Arms = None,
    priors: settings.Priors = None,
    payloads: settings.Payloads = None,
    policy: settings.Policy = None,
    warm_start: settings.WarmStart = None,
    body: settings.Body = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Change an experiment and keep its counts."""
    changes = settings.request_body(body, policy=policy, warm_start=warm_start)
    with connect(url, key) as client:
        existing = cache(lambda: [arm["name"] for arm in client.get_experiment(name)["arms"]])
        settings.add_arms(changes, arms, priors, payloads, existing)
        if not changes:
            fail("nothing to change; see banditd update --help", BAD_INPUT)
        print_state(client.update_experiment(name, **changes), as_json)

"""The how-tos in which the agent acts by itself, on the real clock."""

import base64
import json
import re
import secrets
import shlex
from dataclasses import replace
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from tests.pages import ROOT, blocks
from tests.processes import AgentProcess, free_port, wait_until


def test_decide(site):
    page = site.page("docs/how-to/decide.md#finish-on-the-winner")
    create, visit, read, afterwards, reopen, finish = page.blocks
    page.run(create)
    page.run(visit)
    assert re.match(r"Finished on one-page\none-page: \+\d+% \(.* to \+", page.run(read))
    dropped_by = [arm.get("dropped_by") for arm in site.arms("checkout").values()]
    assert [bool(each) for each in dropped_by] == [True, False, True]

    totals = site.totals("checkout")
    page.run(afterwards)
    page.run(reopen)
    assert all(arm["active"] for arm in site.arms("checkout").values())
    assert site.totals("checkout") == totals

    page.run(finish)
    state = site.admin.get_experiment("checkout")
    assert (state["finished"], state["verdict"]["status"]) == ("current", "running")


def test_guardrails(site):
    page = site.page("docs/how-to/decide.md#pause-an-arm-that-does-harm")
    create, report, visit, look, resume = page.blocks
    page.run(create)
    page.run(report)
    arm = site.arms("upsell")[page.names["decision"].arm]
    assert (arm["successes"], [harm["total"] for harm in arm["harms"]]) == (1, [1, 420])

    assert page.run(visit) == "['complaint']\n"
    shown = page.run(look)
    assert "Breached: 'complaint', by 'countdown', which is paused." in shown
    assert "'countdown' has breached the guardrail 'complaint'" in shown

    page.run(resume)
    state = site.admin.get_experiment("upsell")
    assert [each["tolerance"] for each in state["guardrails"]] == [0.25, 0.2]
    assert (state["arms"][1]["active"], state["arms"][1]["harms"][0]["breached"]) == (True, False)


def test_broken_arm(site):
    page = site.page("docs/how-to/changing-arms.md#recover-when-an-arm-breaks")
    learn, warn, recover = page.blocks
    page.run(learn)
    assert "'form' has fallen" in page.run(warn)
    assert site.arms("signup")["form"]["share"] > 0.9
    assert re.search(r"^trying .*\nforgot ", page.run(recover), re.MULTILINE)
    assert site.arms("signup")["link"]["share"] > 0.9
    assert site.totals("signup")["successes"] > 1500


def test_notifications(site, monkeypatch):
    path, port = "docs/how-to/notifications.md", str(free_port())
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    monkeypatch.setenv("BANDITD_WEBHOOK_SECRET", secret)
    flags = re.search(r"^banditd serve (.*)$", (ROOT / path).read_text(), re.MULTILINE)[1]
    with AgentProcess("--memory", *shlex.split(flags.replace("9000", port))) as agent:
        page = site.page(path, agent.url)
        receiver, finish, poll = page.blocks
        page.run(replace(receiver, code=receiver.code.replace("9000", port)))
        names = page.names
        try:
            page.run(finish)
            wait_until(lambda: len(names["handled"]) == 3)
            assert names["winners"] == {"banner": "sale"}

            [example] = (json.loads(block.code) for block in blocks(path, ["json"]))
            assert page.run(poll).endswith(f"{example['text']}\n")
            events = names["bandit"].events("banner")
            assert names["handled"] == {each["id"] for each in events}
            assert example.keys() == {*events[-1], "experiment"}

            names["winners"].clear()
            repeat, new = example | {"id": names["cursor"]}, example
            assert (post(port, repeat, secret), names["winners"]) == (204, {})
            assert (post(port, new, "whsec_b3RoZXI="), names["winners"]) == (401, {})
            assert (post(port, new, secret), names["winners"]) == (204, {"banner": "sale"})
        finally:
            names["server"].shutdown()
            names["server"].server_close()


def post(port, event, secret):
    body, now = json.dumps(event), datetime.now(UTC)
    headers = {
        "webhook-id": event["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(event["id"], now, body),
    }
    url = f"http://127.0.0.1:{port}/banditd"
    return httpx.post(url, content=body, headers=headers, trust_env=False).status_code

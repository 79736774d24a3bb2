import random

import pytest

from banditd_client import Choose, InvalidRequest, Observe
from tests.processes import wait_until


def share(site, experiment, context, arm):
    return {each["name"]: each["share"] for each in site.admin.explain(experiment, context)}[arm]


def test_personalise(site):
    page = site.page("docs/how-to/personalise.md#a-page-by-device-and-country")
    create, look, look_in_the_shell, earnings = page.blocks
    page.run(create)
    assert site.totals("landing") == {"successes": 1}
    assert "sign-ups" not in page.run(earnings)
    with pytest.raises(InvalidRequest, match="devise"):
        site.admin.choose("landing", context={"devise": "phone"}, fallback="article")

    best, draw = {"phone": "video", "desktop": "article"}, random.Random(1)
    for _ in range(3):
        contexts = [
            {"device": draw.choice(list(best)), "country": draw.choice(["DE", "FR", None])}
            for _ in range(400)
        ]
        decisions = site.admin.choose_batch(Choose("landing", context=each) for each in contexts)
        site.admin.observe_batch(
            Observe(decision, 1)
            for decision, context in zip(decisions, contexts, strict=True)
            if draw.random() < (0.9 if decision.arm == best[context["device"]] else 0.05)
        )
        site.advance(3_700)
        wait_until(lambda: all(share(site, "landing", {"device": d}, best[d]) > 0.8 for d in best))

    assert "phone {'article': " in page.run(look)
    assert "P(best)" in page.run(look_in_the_shell)
    assert "\n+" in page.run(earnings)
    device, country = page.names["state"]["features"]
    assert device["gain"] > 0.1 > country["gain"]


def test_route_prompts(site):
    page = site.page("docs/how-to/personalise.md#route-prompts-between-models")
    *start, check = page.blocks
    for block in start:
        page.run(block)
    names = page.names
    for prompt in random.Random(1).choices(names["past_prompts"], k=450):
        names["respond"](prompt)
    proof, greeting = map(
        names["context_of"], ["Prove this claim about graphs", "Write a greeting about summer"]
    )
    wait_until(lambda: share(site, "router", proof, "large") > 0.7)
    assert share(site, "router", greeting, "small") > 0.7
    assert page.run(check).count("'small'") == 2
    assert [arm["amount"]["capped"] for arm in site.arms("router").values()] == [0, 0]

    names["ask"] = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        names["respond"]("Anything")
    assert site.totals("router") == {"successes": 451, "failures": 1}

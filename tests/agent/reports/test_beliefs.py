"""Each arm's `belief`: what the policy acts on, among the active arms."""

import numpy as np
import pytest
from rich.console import Console

from banditd.state import render_state
from policies.evidence.counts import Evidence
from policies.rules.auto import Auto


def arm(name, successes, trials, **fields):
    imported = {"successes": int(successes), "failures": int(trials - successes)}
    return {"name": name, "imported": imported, **fields}


def shown(state):
    console = Console(width=200, record=True)
    console.print(render_state(state))
    return console.export_text()


def test_a_barely_tried_arm_does_not_lead_among_many_low_rates(redis_rig):
    rng = np.random.default_rng(1)
    rates = np.append(rng.uniform(0.007, 0.012, 199), 0.016)
    successes, trials = np.zeros((2, 200))
    for _ in range(600):
        evidence = Evidence.from_counts(successes, trials - successes)
        served = rng.multinomial(200, Auto().probabilities(evidence))
        successes, trials = successes + rng.binomial(served, rates), trials + served
    arms = [arm(str(k), successes[k], trials[k]) for k in range(200)] + [arm("thin", 2, 181)]
    arms = redis_rig.create(arms=arms)["arms"]
    best = arms[199]
    assert max(arms, key=lambda each: each["belief"]["probability_best"]) is best
    assert min(arms, key=lambda each: each["belief"]["expected_loss"]) is best
    assert best["probability_best"] < 0.001
    assert sum(each["belief"]["probability_best"] for each in arms) == pytest.approx(1)


def test_with_no_learned_prior_it_is_the_posterior(rig):
    for each in rig.create(arms=[arm("a", 3, 10), arm("b", 5, 10)], policy="thompson")["arms"]:
        plain = each | each["posterior"]
        assert each["belief"] == {field: plain[field] for field in each["belief"]}


@pytest.mark.parametrize("policy", ["auto", "thompson"])
def test_a_paused_arm_takes_no_part(rig, policy):
    active = [arm("a", 10, 100), arm("b", 12, 100)]
    paused = [arm("good", 90, 100, active=False), arm("bad", 0, 100, active=False)]
    good, bad, *rest = rig.create(arms=paused + active, policy=policy)["arms"]
    alone = rig.create("alone", arms=active, policy=policy)["arms"]
    assert [each["belief"] for each in rest] == [each["belief"] for each in alone]
    assert good["probability_best"] > 0.99
    assert good["belief"]["probability_best"] == good["belief"]["expected_loss"] == 0
    assert good["belief"]["low"] < 0.9 < good["belief"]["high"]
    assert bad["belief"]["expected_loss"] == pytest.approx(0.12, abs=0.02)


def test_show_leads_with_the_belief_and_reads_an_agent_without_it(rig):
    state = rig.create(arms=[arm("known", 200, 10_000), arm("poor", 20, 10_000), arm("new", 0, 20)])
    assert "serve only 'known'" in shown(state)
    for each in state["arms"]:
        del each["belief"]
    assert "serve only 'new'" in shown(state)


def test_show_names_no_leader_before_a_success(rig):
    text = shown(rig.create(arms=[arm("a", 0, 300), arm("b", 0, 100)]))
    assert "too early to tell" in text
    assert "serve only" not in text

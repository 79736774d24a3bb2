"""`simulate`, `replay` and `evaluate` on files with context."""

import csv
import io
import json

import numpy as np
import pytest

from policies.context.learner import Learner

DEVICES = np.random.default_rng(0).choice(["phone", "desk", "tv"], 80)
LABELLED = "device,age,label\n" + "".join(
    f"{device},{n % 7 or '?'},{'small' if device == 'phone' else 'large'}\n"
    for n, device in enumerate(DEVICES)
)
AMOUNTS = "device,small,large\n" + "".join(
    f"{device},{'30,0' if device == 'phone' else '0,20'}\n" for device in DEVICES
)
OURS = ("decision", "arm", "propensity", "reward", "status", "restricted", "context")


def test_simulate_shows_what_context_is_worth(on_file, json_on_file):
    found = json_on_file("simulate --table", LABELLED, "--label label --runs 2 --batch 4")
    auto, large = found["policies"]["auto"], np.mean(DEVICES != "phone")
    informed, blind = (auto[side]["mean_reward"] for side in ("with_context", "without_context"))
    assert blind < large + 0.05 < 0.8 < informed
    assert auto["gain"]["mean"] == pytest.approx(informed - blind)
    assert auto["with_context"]["mean_regret"] == pytest.approx(1 - informed)
    assert found["best_fixed_arm"]["arm"] == "large"
    assert found["best_fixed_arm"]["mean_reward"] == pytest.approx(large)
    printed = on_file("simulate --table", LABELLED, "--label label --runs 1 --horizon 9").stdout
    assert "Numbers: age\nCategories: device\n" in printed
    assert "auto without context" in printed


def test_the_learner_gets_the_chosen_reward_alone_once_it_is_due(json_on_file, monkeypatch):
    taught, learn = [], Learner.learn
    monkeypatch.setattr(Learner, "learn", lambda *args: taught.append(args[2]) or learn(*args))
    flags = "--context device --reward-cap 40 --runs 1 --batch 20 --delay 25 --half-life 40"
    found = json_on_file("simulate --table", AMOUNTS, flags)
    assert [(each.positions[-1], each.levels[0]) for each in taught] == [(14, 1), (34, 1.5)]
    for each in taught:
        (devices,) = each.contexts
        assert devices == DEVICES[each.positions].tolist()
        paid = np.where(np.array(devices) == "phone", 30 * (1 - each.arms), 20 * each.arms)
        assert each.rewards.tolist() == (paid / 40).tolist()
    best = np.where(DEVICES == "phone", 30, 20).mean()
    assert found["best_arm_for_each_row"]["mean_reward"] == pytest.approx(best)


@pytest.mark.parametrize(
    ("text", "flags", "least"),
    [
        (LABELLED, "--label label", 0.8),
        (AMOUNTS, "--context device --reward-cap 40 --stepwise", 19),
    ],
    ids=["labels", "amounts"],
)
def test_replay_teaches_a_live_agent(json_on_file, agent_url, text, flags, least):
    found = json_on_file(
        "replay --table", text, f"{flags} --seeds 1 --horizon 60 --url {agent_url}"
    )
    auto = found["policies"]["auto"]
    assert auto["with_context"]["mean_reward"] > least > auto["without_context"]["mean_reward"]


@pytest.mark.parametrize(
    ("command", "flags", "cause"),
    [
        *(
            ("simulate", f"--label label {flag}", f"{flag.split()[0]} does not combine")
            for flag in (
                *("--means 1", "--prior 1,1", "--arms 2", "--tell-prior", "--problems f"),
                *("--amounts f", "--reward-column x", "--price-factors 1", "--change 1:1"),
                *("--late-arm 0", "--warm-start", "--report r.html"),
            )
        ),
        ("replay", "--label label --means 1", "--means does not combine"),
        ("replay", "--label label --report r.html", "--report does not combine"),
        ("replay", "--label label --policy optimal", "optimal cannot use context"),
        ("replay", "--label label --seeds 0", "seeds must be from 1"),
        ("replay", "--shuffle", "need --label or --context"),
        ("simulate", "--label label --policy ucb1", "ucb1 cannot use context"),
        ("simulate", "--label label --arm-column age", "the labels are the arms"),
        ("simulate", "--label label --reward-cap 2", "the right label pays 1"),
        ("simulate", "--label label --runs 30000", "fitted 2,400,000 times"),
        ("simulate", "--context age --arm-column Age", "is an arm's reward"),
    ],
)
def test_a_flag_that_does_not_combine_is_refused(on_file, command, flags, cause):
    result = on_file(f"{command} --table", LABELLED, flags)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output


def decisions(rows, favoured=0.7):
    """Each device has its own best arm, which earns 0.8 to the other's 0.2."""
    rng = np.random.default_rng(1)
    for n in range(rows):
        phone, suits = n % 2, bool(rng.random() < favoured)
        yield {
            "decision": "d",
            "arm": "small" if phone == suits else "large",
            "propensity": favoured if suits else 1 - favoured,
            "reward": int(rng.random() < (0.8 if suits else 0.2)),
            "status": "observed",
            "restricted": n % 10 == 3 and n < 20,
            "context": {"device": "phone" if phone else "desk"} | ({"age": n % 5} if n % 3 else {}),
        }


def as_csv(rows, names=OURS):
    text = io.StringIO()
    writer = csv.DictWriter(text, names, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(row | row["context"] | {"context": json.dumps(row["context"])} for row in rows)
    return text.getvalue()


def codes(found):
    return {warning["code"] for warning in found["warnings"]}


def test_evaluate_values_a_policy_that_uses_the_context(json_on_file):
    found = json_on_file("evaluate", as_csv(decisions(1_500)), "--policy auto --weight small=1")
    context = found["context"]
    assert context["features"] == {"device": "category", "age": "number"}
    assert context["best_for_context"]["dr"]["value"] == pytest.approx(0.8, abs=0.05)
    assert context["weighted"] == context["arms"]["small"]
    assert context["weighted"]["low"] < 0.5 < context["weighted"]["high"] < 0.6
    rates = {each["policy"]: each["rate"]["value"] for each in found["replays"]}
    assert rates == pytest.approx({"auto": 0.5, "auto with context": 0.8}, abs=0.08)
    assert "starved_in_contexts" not in codes(found)


def test_every_form_of_a_context_gives_the_same_report(on_file, json_on_file):
    rows = list(decisions(60))
    clean = json_on_file("evaluate", as_csv(rows))
    assert json_on_file("evaluate", "\n".join(map(json.dumps, rows))) == clean
    named = "--context device --context age"
    assert json_on_file("evaluate", as_csv(rows, (*OURS[:-1], "age", "device")), named) == clean
    assert (
        json_on_file("evaluate", "\n".join(json.dumps(r | r["context"]) for r in rows), named)
        == clean
    )
    printed = on_file("evaluate", as_csv(rows), "--type age=category").stdout
    assert "Categories: device, age" in printed
    assert "best arm for each context" in printed


def test_a_context_stays_with_its_row_across_buffers_and_rows_with_none(json_on_file, monkeypatch):
    monkeypatch.setattr("simulator.context.logged.BUFFER", 7)
    monkeypatch.setattr("simulator.evaluation.log.CHUNK", 255)
    rows = [row | {"context": {}} if n < 5 else row for n, row in enumerate(decisions(600))]
    best = json_on_file("evaluate", as_csv(rows))["context"]["best_for_context"]
    assert best["dr"]["value"] == pytest.approx(0.8, abs=0.07)


def test_an_arm_that_never_met_some_visitors_is_not_valued_by_the_rest(json_on_file):
    found = json_on_file("evaluate", as_csv(decisions(600, favoured=1)))
    snips = found["arms"]["small"]["snips"]
    assert snips["value"] > 0.7
    for each in (snips, found["context"]["arms"]["small"]):
        assert each["low"] < 0.5 < each["high"]
    assert "starved_in_contexts" in codes(found)


def test_a_context_that_nobody_asked_for_cannot_spoil_a_log(on_file, json_on_file):
    plain = json_on_file("evaluate", "arm,propensity,reward\na,0.5,1\n")
    assert "context" not in plain
    header = "arm,propensity,reward,context\na,0.5,1,"
    assert json_on_file("evaluate", header + "checkout\n") == plain
    assert json_on_file("evaluate", header + "{}\n") == plain
    assert "context_unread" in codes(json_on_file("evaluate", header + "{cut\n"))
    for flags, cause in {
        "--context context": "line 2: in column 'context', '{cut' is not a whole JSON object",
        "--context Reward": "is not known before the choice",
        "--context size": "no column 'size'",
    }.items():
        assert cause in on_file("evaluate", header + "{cut\n", flags).stderr
    assert "--type names 'x'" in on_file("evaluate", header + "{}\n", "--type x=skip").stderr


def test_the_column_of_contexts_is_found_in_any_case(json_on_file):
    text = as_csv(decisions(60))
    assert json_on_file("evaluate", text.replace("context", "Context")) == json_on_file(
        "evaluate", text
    )


def test_naming_a_feature_as_a_column_says_what_to_do(on_file):
    rows = list(decisions(9))
    for text in (as_csv(rows), "\n".join(map(json.dumps, rows))):
        result = on_file("evaluate", text, "--context device")
        assert (result.exit_code, "need no --context" in result.stderr) == (2, True)


def test_an_arm_that_was_never_logged_has_no_value_and_is_never_the_best(on_file, json_on_file):
    rows = list(decisions(60))
    text = as_csv(rows)
    clean = json_on_file("evaluate", text)["context"]
    assert json_on_file("evaluate", text, "--weight new=1")["context"] == clean | {
        "arms": clean["arms"] | {"new": None}
    }
    assert on_file("evaluate", text, "--weight new=1").stdout.split().count("unknown") == 5
    unusable = rows[0] | {"arm": "new", "restricted": True}
    found = json_on_file("evaluate", as_csv([*rows, unusable]))["context"]
    assert found["arms"]["new"] is None
    # Under an even logger, a policy that keeps to the logged arms misses no row.
    even = [row | {"propensity": 0.5, "reward": 0} for row in rows]
    paired = [row | {"arm": arm} for row in even[::30] * 200 for arm in ("small", "large")]
    best = json_on_file("evaluate", as_csv([*paired, unusable]))["context"]["best_for_context"]
    assert best["mean_weight"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("command", ["simulate", "replay"])
def test_a_table_given_with_no_flag_points_to_the_flags(on_file, command):
    stderr = on_file(f"{command} --table", "age,height,label\n31,180,a\n45,170,b\n").stderr
    assert "--context" in stderr
    assert "--label" in stderr


@pytest.mark.long
def test_replay_sends_the_longest_contexts_for_many_seeds(json_on_file, agent_url):
    header = ",".join(f"{n:漢<64}" for n in range(40))
    text = f"{header},label\n" + "".join(
        f"{(sign * size + ',') * 40}{label}\n"
        for sign, size, label in (("é", 256, "a"), ("\x01", 128, "b"), ("x", 126, "a"))
    )
    found = json_on_file("replay --table", text, f"--label label --seeds 80 --url {agent_url}")
    assert (found["problem"]["runs"], len(found["problem"]["context"])) == (80, 40)

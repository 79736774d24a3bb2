from banditd_client import Choose, Observe
from tests.banditd.test_commands import run
from tests.pages import Page
from tests.processes import wait_until

ODD = "[b]@here{0}"


def serve(client, name, visitors, converts):
    decisions = client.choose_batch([Choose(name)] * visitors)
    client.observe_batch(Observe(each, converts(n, each.arm)) for n, each in enumerate(decisions))
    return decisions


def test_each_setting_is_set_shown_and_cleared(printed):
    name = "finishing-flags"
    plain = printed("create", name, "--arm=a", "--arm=b", "--json")
    for flags, words in [
        (["--goal=decide", "--control=a", "--guardrail=slow"], "goal: decide, control a"),
        (["--on-shift=forget", "--finished=b"], "finished on b, on a shift: forget"),
    ]:
        assert words in printed("update", name, *flags)[0]
        clears = [f"--clear={flag[2:].partition('=')[0]}" for flag in flags]
        assert printed("update", name, *clears, "--json") == plain


def test_a_guardrail_is_added_changed_or_removed_and_the_others_stay(agent_url, printed):
    name = "finishing-guardrails"

    def guardrails(*args):
        return [tuple(each.values()) for each in printed(*args, "--json")["guardrails"]]

    create = ["create", name, "--arm=a", "--control=a", "--guardrail=slow:cap=5e3, tolerance=0"]
    assert guardrails(*create, "--guardrail=x=1:y:") == [("slow", 5000, 0), ("x=1:y", 1, 0.1)]
    changes = ["--guardrail=slow:cap=9", "--guardrail=refund", "--clear=x=1:y=guardrail"]
    assert guardrails("update", name, *changes) == [("slow", 9, 0), ("refund", 1, 0.1)]
    for flags, cause in [
        (["--clear=typo=guardrail"], "no guardrail 'typo'"),
        (["--clear=slow=guardrail", "--guardrail=slow"], "one or the other"),
        (["--clear=guardrails", "--guardrail=new"], "one or the other"),
        (["--guardrail=slow:cap=0"], "cap"),
        (["--guardrail="], "name"),
        (["--clear=control"], "control"),
    ]:
        result = run(agent_url, "update", name, *flags)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    body = '--body={"guardrails": [{"name": "only", "cap": 2}]}'
    assert guardrails("update", name, body, "--guardrail=only:tolerance=1") == [("only", 2, 1)]
    assert guardrails("update", name, "--clear=guardrails") == []


def test_a_race_in_show_list_and_events(client, printed):
    name = "finishing-race"
    fresh = printed("create", name, f"--arm={ODD}", "--arm=b", "--goal=decide", f"--control={ODD}")
    assert fresh[1:3] == [f"arm gain over '{ODD}' 95% interval", "b - -"]
    assert not any("--holdout" in line for line in fresh)
    assert "finished on" not in printed("list", "--prefix", name)[0]

    serve(client, name, 200, lambda n, _: n % 4 == 0)
    needed = client.get_experiment(name)["verdict"]["decisions_needed"]
    assert printed("show", name)[1] == f"Still needed: about {needed:,} decisions."

    serve(client, name, 600, lambda _, arm: arm == "b")
    wait_until(lambda: client.get_experiment(name)["finished"])
    gain = client.get_experiment(name)["arms"][1]["versus_control"]
    _, finished, dropped, _, gained, *rest = printed("show", name)
    assert finished.startswith("Finished on 'b'")
    assert dropped == f"Dropped: '{ODD}', beaten by 'b'."
    assert gained == "b {relative:+,.1%} {low:+,.1%} to {high:+,.1%}".format(**gain)
    assert any(line.startswith(f"{ODD} (dropped)") for line in rest)
    assert rest[-1].startswith("Verdict: 'b' is the best arm")
    headings, row = printed("list", "--prefix", name)
    assert ("created finished on arms" in headings, row.split()[3]) == (True, "b")

    events = printed("events", name, "--json")["events"]
    assert events == client.events(name)
    lines = [line.split(" ", 1)[1] for line in printed("events", name)[1:]]
    assert lines[:2] == [
        f"anonymous Created, with '{ODD}' and 'b'.",
        f"agent '{ODD}' is dropped, since 'b' has beaten it.",
    ]
    assert printed("events", name, f"--cursor={events[-1]['id']}") == ["No events."]


def test_harms_and_the_lift_over_the_control(client, printed):
    name = "finishing-harms"
    settings = ["--control=a", "--holdout=0.5", "--policy=random", f"--guardrail={ODD}:cap=500"]
    assert "b - 0 0 0" in printed("create", name, "--arm=a", "--arm=b", *settings)
    shown = [each for each in serve(client, name, 400, lambda n, _: n % 2) if each.arm == "b"]
    client.observe_batch(Observe(each, 600, guardrail=ODD) for each in shown)
    wait_until(lambda: not client.get_experiment(name)["arms"][1]["active"])
    lines, count = printed("show", name), len(shown)
    assert lines[1] == f"Breached: '{ODD}', by 'b', which is paused."
    assert lines[4:8] == [
        f"Guardrail '{ODD}': cap 500, tolerance 10%",
        "arm harm per decision trials harmed capped",
        f"a 0.00 {400 - count} 0 0 control",
        f"b (paused) 500.00 {count} {count} {count} breached",
    ]
    assert any(line.startswith("Lift: ") and "over the control 'a' (95%" in line for line in lines)


def test_a_control_and_a_finish_go_with_context_and_amounts(printed):
    amounts = ["--reward-type=amount", "--reward-cap=9", "--feature=device=category"]
    steering = ["--arm=a", "--arm=b", "--control=a", "--finished=b"]
    lines = printed("create", "finishing-context", *amounts, *steering)
    assert lines[1].startswith("Finished on 'b'")
    assert lines[2] == "arm gain over 'a' 95% interval"


def test_the_manuals_commands_run(agent_url):
    page = Page("docs/cli.md", agent_url)
    [block] = (each for each in page.blocks if "--goal decide" in each.code)
    assert "Changed: reopened, as a new test." in page.run(block)

"""YAML as people write it."""

import json

import pytest

from banditd import yaml_file
from banditd.experiment_file import read
from banditd.yaml_file import Mistake
from tests.banditd.test_commands import run
from tests.banditd.test_export_and_apply import one

BOMB = ["a0: &a0 [x, x]", *(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]" for k in range(25))]
MERGES = ["a0: &a0 {}", *(f"a{k + 1}: &a{k + 1} {{<<: [*a{k}, *a{k}]}}" for k in range(25))]


def fields(*lines):
    [entry] = read(one("e", *lines).encode())
    return entry.fields


@pytest.mark.parametrize("word", ["no", "on", "007", "1.10", "1e3", "2026-01-01", "12:30", "true"])
def test_text_stays_text(word):
    text = "{name: X, arms: [X, {name: X-, payload: {X: 1}}], tags: [X], description: X, "
    text += "control: X, guardrails: [{name: X}], context: {X: number}}"
    [entry] = read(f"experiments: [{text.replace('X', word)}]".encode())
    assert entry.fields == {
        "name": word,
        "arms": [word, {"name": f"{word}-", "payload": {word: 1}}],
        "tags": [word],
        "description": word,
        "control": word,
        "guardrails": [{"name": word}],
        "context": {word: "number"},
    }


def test_numbers_and_truths():
    found = fields("a: 1e-3", "b: 1e5", "c: 100_000", "d: .5", "e: 010", "log_units: On", "f: ~")
    assert json.dumps(list(found.values())[1:]) == "[0.001, 100000, 100000, 0.5, 10, true, null]"
    [arm] = fields("arms: [{payload: [1e-3, 1.10, 12:30, 2026-01-01, True, null, '7']}]")["arms"]
    assert json.dumps(arm["payload"]) == '[0.001, 1.1, "12:30", "2026-01-01", true, null, "7"]'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    text = "---\n" + one("e", "description: |-", "  é", "  b", "arms:\t[a]\t# tabs")
    [entry] = read(text.replace("\n", "\r\n").encode(encoding))
    assert (entry.fields["description"], entry.line("arms", 0)) == ("é\nb", 7)


def test_anchors_and_merges():
    text = """experiments:
      - &first {name: a, arms: &arms [x], holdout: 0.1}
      - {name: b, <<: [{holdout: 0.2}, *first], tags: *arms}"""
    merged = {"name": "b", "arms": ["x"], "holdout": 0.2, "tags": ["x"]}
    assert read(text.encode())[1].fields == merged


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "one key, `experiments`"),
        ("# mine\nname: e\narms: [a]", 2, "one key, `experiments`"),
        ("experiments:\n- e", 2, "needs a name"),
        (one("e", "holdout: 0", "'holdout': 1"), 4, "holdout is also on line 3"),
        (one("e") + "  - name: f\n  - name: e", 4, "'e' is also on line 2"),
        (one("e", "arms:", "- a", "- name: a"), 5, "'a' is also on line 4"),
        (one("e") + "---\n" + one("f"), 3, "a second document"),
        (one("e") + "\tarms: [a]", 3, "not tabs"),
        (one("e", "description: Note: this"), 3, "quote text"),
        (one("e", "arms: [a", "holdout: 0"), 4, "line 3"),
        (one("e", "arms: *missing"), 3, "undefined alias"),
        (one("e", "finished:"), 3, "a value is missing"),
        (one("e", "arms:", "- payload:", "    colour: #fff"), 5, "a value is missing"),
        (one("e", "arms: [{payload: {text: Hello, world}}]"), 3, "a value is missing"),
        (one("e", "arms: [{payload: {text: {{name}}}}]"), 3, "a key must be text"),
        (one("e", "arms: [{payload: no}]"), 3, "no may be text or not"),
        (one("e", "arms: [{payload: 007}]"), 3, "007 may be text or not"),
        (one("e", "arms: [{payload: 1e999}]"), 3, "too large"),
        (one("e", "seed: !!python/name:os.getpid x"), 3, "a !tag is not read"),
        (one("e", "description: caf\udce9 au lait"), 3, "UTF-8"),
        (one("e", "arms: &self [*self]"), 3, "holds itself"),
        (one("e", "x: &self {<<: *self}"), 3, "holds itself"),
        (one("e", "arms: " + "[" * 100_000), 3, "nest(ed|ing)"),
        (one("e", *BOMB), 3, "too often"),
        (one("e", *MERGES), 3, "too often"),
    ],
    ids=lambda value: str(value)[-24:].encode("ascii", "replace").decode(),
)
def test_a_mistake_names_its_line(text, line, cause, monkeypatch):
    monkeypatch.setattr(yaml_file, "MOST_REPEATED", 1000)
    with pytest.raises(Mistake, match=cause) as caught:
        read(text.encode(errors="surrogateescape"))
    assert caught.value.line == line or cause == "too often"


def test_a_file_that_is_missing_or_too_large(agent_url, tmp_path, monkeypatch):
    monkeypatch.setattr(yaml_file, "MOST_BYTES", 2**20)
    (tmp_path / "large").write_text("experiments: []\n" + "#" * 2**20)
    for name, cause in [("large", "over 1 MiB"), ("missing", "cannot read")]:
        result = run(agent_url, "apply", str(tmp_path / name))
        assert (result.exit_code, cause in result.stderr) == (2, True)

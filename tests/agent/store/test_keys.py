"""The table of keys, the manual and the scripts tell one story."""

import re
from importlib.resources import files
from pathlib import Path

from agent.model.record import Record
from agent.schemas.settings import Settings
from agent.store import formats
from agent.store.keys import KEYS, STATE_FIELDS

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "storage.md").read_text()
LOCAL_FIELDS = {"revision", "lease", "lease_until"}  # which no backup holds


def rows(heading):
    table = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [line.split("|")[1:] for line in table.splitlines() if line.startswith("| `")]


def test_the_manual_has_every_key_and_its_type():
    described = {
        (re.sub("[A-Z]+", "#", name.strip(" `")), kind.strip().replace("sorted set", "zset"))
        for name, kind, *_ in rows("Keys")
    }
    assert described == {(key.suffix, key.type) for key in KEYS}


def test_the_manual_lists_each_key_under_its_format():
    for number in range(1, formats.NEWEST_FORMAT + 1):
        section = PAGE.partition(f"### Format {number}\n")[2].partition("\n#")[0]
        names = re.findall(r"^\| `(.*?)`", section, re.MULTILINE)
        described = {re.sub("[A-Z]+", "#", name) for name in names}
        assert described == {key.suffix for key in KEYS if key.since == number}


def test_the_manual_and_the_tables_have_every_field_that_a_script_uses():
    record = Record.new(Settings(name="x", arms=["a"]).to_model())
    declared = {*STATE_FIELDS, *formats.rules(record), *LOCAL_FIELDS}
    described = {
        name for row in rows("Fields of `state`") for name in re.findall("`(.*?)`", row[0])
    }
    assert described == declared
    lua = "".join(path.read_text() for path in files("agent").rglob("*.lua"))
    assert set(re.findall(r"\bstate\.([a-z_]+)", lua)) <= declared


def test_the_manuals_limited_user_may_run_every_command_of_every_script():
    allowed = set(re.findall(r"\+([a-z]+)", (DOCS / "operations.md").read_text()))
    lua = "".join(path.read_text() for path in files("agent").rglob("*.lua"))
    used = set(re.findall(r"(?:call|lenient|in_parts|write)\('([A-Z]+)'", lua))
    assert len(used) > 20
    assert {command.lower() for command in used} <= allowed

"""What follows from the declaration of the settings, and what must keep up with it by hand."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from agent.model.settings import SETTINGS
from banditd.main import app
from banditd_client import Experiment
from tests.banditd.test_commands import run

DOCS = Path(__file__).parents[2] / "docs"
DECLARED = {each.name for each in SETTINGS}
SHARED_FLAGS = """
    --arm --prior --payload --imported --pause --policy --warm-start --no-warm-start
    --sticky-seconds --min-share --holdout --pinned --half-life-seconds --confidence --margin
    --log-size --history-size --public-observe --no-public-observe --delete-after-idle-seconds
    --body --url --key --json
"""
RELEASED_FLAGS = {
    "create": f"{SHARED_FLAGS} --feedback --window-seconds --seed",
    "update": f"{SHARED_FLAGS} --resume --clear",
}
WITH_A_NEW_SETTING = """
import json, sys
from agent.model import settings
new = settings.setting(None, "How long to rest.")
settings.SETTINGS += (settings.Setting("rest_seconds", int | None, None, **new.metadata),)

from banditd.main import main
from banditd_client import Client

def echo(client, name, /, if_match, **changes):
    print(json.dumps(changes))
    return client.get_experiment(name) | changes

Client.update_experiment = echo
main()
"""


def flags(command):
    parameters = get_command(app).commands[command].params
    return {flag for each in parameters for flag in [*each.opts, *each.secondary_opts]}


def test_the_clients_type_names_every_setting():
    assert DECLARED - Experiment.__annotations__.keys() == set()


def test_the_table_of_the_api_names_every_setting():
    table = re.search(r"^\| `arms` \| required.*?\n\n", (DOCS / "api.md").read_text(), re.M | re.S)
    first_cells = " ".join(row.split("|")[1] for row in table[0].strip().splitlines())
    assert DECLARED - set(re.findall(r"`(\w+)`", first_cells)) == set()


@pytest.mark.parametrize("command", RELEASED_FLAGS)
def test_the_released_flags_remain_and_every_flag_is_documented_and_whole_in_the_help(command):
    assert set(RELEASED_FLAGS[command].split()) <= flags(command)
    program = [sys.executable, "-m", "banditd", command, "--help"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "80")
        shown = subprocess.run(program, capture_output=True, text=True, check=True).stdout
    for text in (shown, (DOCS / "cli.md").read_text()):
        assert flags(command) - {"name"} <= set(re.findall(r"--[a-z-]+", text))


def test_a_fixed_setting_has_no_flag_in_update():
    fixed = {"--" + each.name.replace("_", "-") for each in SETTINGS if each.fixed}
    assert fixed & flags("update") == set()


def test_a_new_setting_is_set_shown_and_cleared_with_no_other_edit(agent_url):
    def update(flag):
        program = [sys.executable, "-c", WITH_A_NEW_SETTING, "update", "declared", flag]
        result = subprocess.run([*program, "--url", agent_url], capture_output=True, check=True)
        sent, title, *_ = result.stdout.decode().splitlines()
        return json.loads(sent), title

    run(agent_url, "create", "declared", "--arm=a", "--policy=random", "--seed=1234", "--margin=0")
    title = "declared: random, explicit feedback, window 86,400 s, seed 1234"
    title += ", sticky 86,400 s, margin 0"
    assert update("--rest-seconds=3600") == ({"rest_seconds": 3600}, f"{title}, rest 3,600 s")
    assert update("--clear=rest-seconds") == ({"rest_seconds": None}, title)

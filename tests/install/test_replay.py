"""The reference replay, from what a user installs. pip fetches the dependencies, so it is long."""

import json
import subprocess

import pytest

from tests.install.test_wheels import CLEAN, ROOT, Environment, build

pytestmark = pytest.mark.long


@pytest.mark.parametrize("source", ["a wheel", "a git URL"])
def test_an_install_outside_the_checkout_matches_the_reference(tmp_path, source):
    # The URL gives the last commit, without any change that is not committed.
    package = build(ROOT, tmp_path / "dist") if source == "a wheel" else f"git+{ROOT.as_uri()}"
    environment = Environment(tmp_path / "venv")
    environment.pip("install", "--no-compile", package)
    replay = [environment.directory / "bin/banditd", "replay", "--json"]
    done = subprocess.run(replay, cwd=tmp_path, env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    reference = json.loads(done.stdout)["reference"]
    assert reference["first_difference"] is None
    assert sorted(reference["compared"].values()) == [5, 5, 20, 100]

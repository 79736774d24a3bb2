"""The two wheels, built and installed with pip into new environments."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SERVER, CLIENT = "banditd", "banditd-client"
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def build(source, output):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", output]
    subprocess.run(command, cwd=source, check=True)
    [wheel] = output.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    return {
        SERVER: build(ROOT, tmp_path_factory.mktemp("server")),
        CLIENT: build(ROOT / "clients/python", tmp_path_factory.mktemp("client")),
    }


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def sources(base, *folders):
    files = (file for folder in folders for file in (base / folder).rglob("*") if file.is_file())
    return {str(file.relative_to(base)) for file in files if "__pycache__" not in file.parts}


class Environment:
    def __init__(self, directory):
        venv.create(directory, symlinks=True)
        self.directory = directory

    def pip(self, *args):
        command = [sys.executable, "-m", "pip", "--python", self.directory, "--quiet", *args]
        subprocess.run(command, env=CLEAN, check=True)

    def install(self, wheel):
        self.pip("install", "--no-index", "--no-deps", "--no-compile", wheel)

    def run(self, program, *args):
        # The dependencies are borrowed. PYTHONPATH reads no .pth file, so the checkout stays out.
        return subprocess.run(
            [self.directory / "bin" / program, *args],
            cwd=self.directory,
            env=CLEAN | {"PYTHONPATH": sysconfig.get_path("purelib")},
            capture_output=True,
            text=True,
        )

    def client_file(self):
        code = "import banditd_client as module; module.Client(); print(module.__file__, end='')"
        found = self.run("python", "-c", code)
        return found.stdout.partition("site-packages/")[2] or found.stderr.splitlines()[-1]


def test_the_server_holds_every_file_of_its_packages(wheels):
    wanted = sources(ROOT, "agent", "banditd", "policies", "simulator")
    assert {Path(name).suffix for name in wanted} >= {".lua", ".js", ".html", ".json"}
    client = sources(ROOT / "clients/python", "banditd_client")
    wanted |= {f"banditd/bundled/{name}" for name in client}
    assert wanted - contents(wheels[SERVER]) == {"banditd/bundled.pth"}  # it moves to the top
    assert client <= contents(wheels[CLIENT])


def test_dockers_build_context_gives_the_same_wheel(wheels, tmp_path):
    context = tmp_path / "context"
    context.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, context / name)
    assert contents(build(context, tmp_path / "dist")) == contents(wheels[SERVER])


def test_the_wheels_share_no_file(wheels):
    assert not contents(wheels[SERVER]) & contents(wheels[CLIENT])


@pytest.mark.parametrize(
    "order",
    [(SERVER, CLIENT), pytest.param((CLIENT, SERVER), marks=pytest.mark.long)],
    ids=" then ".join,
)
def test_either_is_whole_when_the_other_is_uninstalled(wheels, tmp_path, agent_url, order):
    files = {
        SERVER: "banditd/bundled/banditd_client/__init__.py",
        CLIENT: "banditd_client/__init__.py",
    }
    environment = Environment(tmp_path)

    def check(owner, server_installed):
        assert environment.client_file() == files[owner]
        if server_installed:
            listed = environment.run("banditd", "list", "--url", agent_url)
            assert listed.returncode == 0, listed.stderr

    first, second = order
    environment.install(wheels[first])
    check(first, first == SERVER)
    environment.install(wheels[second])
    check(CLIENT, True)
    environment.pip("uninstall", "--yes", second)
    check(first, first == SERVER)
    environment.install(wheels[second])
    environment.pip("uninstall", "--yes", first)
    check(second, second == SERVER)
    environment.pip("uninstall", "--yes", second)
    assert environment.client_file() == "ModuleNotFoundError: No module named 'banditd_client'"


def test_the_commands_ignore_a_client_of_another_version(wheels, tmp_path, agent_url):
    environment = Environment(tmp_path)
    environment.install(wheels[SERVER])
    [site] = tmp_path.glob("lib/*/site-packages")
    (site / "banditd_client.py").write_text("raise SystemExit('another version')")
    assert environment.client_file() == "another version"
    for command in (["banditd"], ["python", "-m", "banditd"]):
        listed = environment.run(*command, "list", "--url", agent_url)
        assert listed.returncode == 0, listed.stderr

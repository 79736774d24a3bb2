"""What is imported is declared, and what is declared is pinned."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
SERVER = tomllib.loads((ROOT / "pyproject.toml").read_text())
CLIENT = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())
PACKAGES = SERVER["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
RUNTIME = SERVER["project"]["dependencies"]
DEVELOPMENT = RUNTIME + SERVER["project"]["optional-dependencies"]["dev"]
RIVALS = SERVER["project"]["optional-dependencies"]["benchmarks"]
# Needed, though no line of ours imports them: httpcore does, and uvicorn when asked by name.
INDIRECT = {"sniffio", "uvloop"}


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def modules(folders):
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def imported(folders):
    """The distributions of other projects that these folders import."""
    ours = {Path(folder).name for folder in [*PACKAGES, *folders]}
    foreign = {name.partition(".")[0] for name in modules(folders)} - sys.stdlib_module_names - ours
    owners = packages_distributions()
    return {canonicalize_name(owner) for name in foreign for owner in owners.get(name, [name])}


def pins(name):
    return set((ROOT / name).read_text().splitlines())


def test_the_server_declares_what_it_imports_and_no_more():
    assert imported(PACKAGES) | INDIRECT == names(RUNTIME)


def test_the_client_declares_what_it_imports_just_as_the_server_does():
    declared = CLIENT["project"]["dependencies"]
    assert imported(["clients/python/banditd_client"]) <= names(declared)
    assert set(declared) <= set(RUNTIME)


def test_tests_declare_what_they_import():
    assert imported(["tests", "examples"]) - {"benchmarks"} <= names(DEVELOPMENT)


def test_benchmarks_and_examples_need_no_test_tool():
    # The benchmark fetches the release through tests.upgrade.release, which imports no library.
    assert imported(["benchmarks"]) - {"tests"} <= names(RUNTIME + RIVALS)
    assert imported(["examples"]) <= names(RUNTIME)


def test_every_dependency_has_a_lowest_version():
    for requirement in map(Requirement, RUNTIME):
        assert ">=" in {bound.operator for bound in requirement.specifier}, requirement


@pytest.mark.parametrize(
    ("file", "declared"), [("requirements.txt", RUNTIME), ("requirements-dev.txt", DEVELOPMENT)]
)
def test_the_pins_meet_what_is_declared(file, declared):
    pinned = list(map(Requirement, pins(file)))
    for wanted in map(Requirement, declared):
        found = [next(iter(pin.specifier)).version for pin in pinned if pin.name == wanted.name]
        assert found, f"{wanted.name} is not in {file}: run make pins"
        assert all(version in wanted.specifier for version in found), wanted


def test_the_tests_run_on_the_versions_that_are_served():
    assert pins("requirements.txt") <= pins("requirements-dev.txt")
    assert names(pins("requirements.txt")) & names(DEVELOPMENT) == names(RUNTIME)

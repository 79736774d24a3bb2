"""The last release, taken out of git and installed with the versions that it pinned."""

import fcntl
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMIT = "40b6eafe4284989f1fe3a375a219983682a8f948"
ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".venv" / "released"


class ReleaseUnavailable(Exception):
    pass


@dataclass(frozen=True)
class Release:
    directory: Path

    @property
    def source(self) -> Path:
        return self.directory / "source"

    @property
    def python(self) -> list[str]:
        """Isolated, or PYTHONPATH and the working directory could hand it today's code.

        Its children, such as the planner, do not inherit `-I`.
        """
        return ["env", "-u", "PYTHONPATH", str(self.directory / "venv/bin/python"), "-I"]

    @property
    def banditd(self) -> list[str]:
        return [*self.python, "-m", "banditd"]


def fetch(commit: str = COMMIT, cache: Path = CACHE) -> Release:
    """Only the first call installs; it needs the repository's history and a package index."""
    release = Release(cache / f"{commit}-{sys.implementation.cache_tag}")
    ready = release.directory / "ready"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in parallel
        if not ready.exists():
            shutil.rmtree(release.directory, ignore_errors=True)
            _extract(commit, release)
            _install(release)
            ready.touch()
    return release


def _extract(commit: str, release: Release) -> None:
    archive = _run(
        ["git", "-C", ROOT, "archive", commit],
        f"The release, commit {commit}, is not in this checkout's history. Use a git clone, "
        "and if it is shallow run `git fetch --unshallow`.",
    )
    release.source.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", release.source], input=archive, check=True)


def _install(release: Release) -> None:
    failure = "Could not install the release."
    uv, venv = [sys.executable, "-m", "uv"], release.directory / "venv"
    _run([*uv, "venv", "--python", sys.executable, venv], failure)
    pins = ["--constraint", str(release.source / "requirements.txt")]
    _run([*uv, "pip", "install", "--python", venv, *pins, release.source, "pytest"], failure)


def _run(command: list[str | Path], failure: str) -> bytes:
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise ReleaseUnavailable(f"{failure}\n{done.stderr.decode(errors='replace')}")
    return done.stdout

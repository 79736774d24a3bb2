"""The TypeScript client, built and packed, and the programs that its tests run."""

import fcntl
import functools
import subprocess

from tests.pages import ROOT

CLIENT = ROOT / "clients/js"
TSC = CLIENT / "node_modules/typescript/bin/tsc"


def run(*command, cwd=CLIENT, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@functools.cache
def tarball():
    """Builds it if it is behind its sources, in one test process at a time."""
    with (ROOT / "Makefile").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("make", "js", cwd=ROOT)
    return CLIENT / "banditd-client.tgz"


def install(folder):
    """As an application would. It is offline, so a dependency could not be had."""
    if not (folder / "package.json").exists():
        (folder / "package.json").write_text("{}")
    offline = ["--offline", "--cache", folder / "cache", "--no-audit", "--no-fund"]
    run("npm", "install", *offline, tarball(), cwd=folder)
    return folder

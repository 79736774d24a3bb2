"""The `banditd` command. A command's module imports what is slow only once the command runs."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from banditd.commands.apply import apply
from banditd.commands.assign import assign
from banditd.commands.backup import backup
from banditd.commands.create import create
from banditd.commands.delete import delete
from banditd.commands.demo import demo
from banditd.commands.erase import erase
from banditd.commands.evaluate import evaluate
from banditd.commands.events import events
from banditd.commands.export import export
from banditd.commands.list import list_experiments
from banditd.commands.log import log
from banditd.commands.observe import observe
from banditd.commands.plan import plan
from banditd.commands.replay import replay
from banditd.commands.restore import restore
from banditd.commands.serve import serve
from banditd.commands.show import show
from banditd.commands.simulate import simulate
from banditd.commands.update import update

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)
app.command()(demo)
app.command()(create)
app.command("list")(list_experiments)
app.command()(show)
app.command()(events)
app.command()(update)
app.command()(delete)
app.command()(export)
app.command()(apply)
app.command()(log)
app.command()(erase)
app.command()(backup)
app.command()(restore)
app.command()(assign)
app.command()(observe)
app.command()(replay)
app.command()(simulate)
app.command()(plan)
app.command()(evaluate)


def print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"banditd {version('banditd')}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=print_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """A self-hosted multi-armed-bandit server."""


def main() -> None:
    # Imports make many objects and no garbage, so collecting is a fifth of a short command's time.
    gc.set_threshold(30_000)
    atexit.register(gc.freeze)
    # Before numpy loads. Its idle threads spin, which would take the cores from Redis and workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an arm's name may not fit the locale
    app(prog_name="banditd")

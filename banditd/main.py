"""The `banditd` command. A command's module imports what is slow only once the command runs."""

from typing import Annotated

import typer

from banditd.serve import serve

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)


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
    app(prog_name="banditd")

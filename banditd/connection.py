"""The flags of every command that talks to an agent, and what its failures exit with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditd.terminal import BAD_INPUT, fail

if TYPE_CHECKING:
    from banditd_client import ApiError, Client

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT_SECONDS = 30.0

Name = Annotated[str, typer.Argument(metavar="NAME", help="The experiment's name.")]
Url = Annotated[str, typer.Option("--url", envvar="BANDITD_URL", help="The agent's address.")]
Key = Annotated[str | None, typer.Option("--key", envvar="BANDITD_KEY", help="An access key.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write to this file, not to stdout."),
]


def _etag(text: str | None) -> str | None:
    if text is not None and not (text.strip() and text.isascii() and text.isprintable()):
        fail(f"--if-match: give the etag from `banditd show --json`, not {text!r}", BAD_INPUT)
    return text


IfMatch = Annotated[
    str | None,
    typer.Option(
        "--if-match",
        metavar="ETAG",
        callback=_etag,
        help="Only if the settings still have this etag, which `show --json` gives.",
    ),
]


@contextmanager
def connect(url: str, key: str | None) -> Iterator["Client"]:
    """A client whose failures end the command with one line."""
    from banditd_client import (
        BanditdError,
        ChangedMeanwhile,
        Client,
        ExperimentExists,
        InvalidRequest,
        TooLarge,
        UnknownExperiment,
        Unreachable,
    )

    try:
        client = Client(url, key=key, timeout=TIMEOUT_SECONDS)
    except ValueError as error:
        fail(str(error), BAD_INPUT)
    try:
        with client:
            yield client
    except (InvalidRequest, TooLarge) as error:
        fail(str(error), BAD_INPUT)
    except Unreachable as error:
        fail(f"{error}; start one with `banditd serve`, or check --url")
    except UnknownExperiment as error:
        fail(_with_remedy(error, "see `banditd list`, or make it with `banditd create`"))
    except ExperimentExists as error:
        fail(_with_remedy(error, "change it with `banditd update`, or pick another name"))
    except ChangedMeanwhile as error:
        fail(_with_remedy(error, "see what changed with `banditd events`, then try again"))
    except BanditdError as error:
        fail(str(error))


def _with_remedy(error: "ApiError", remedy: str) -> str:
    """The agent's message is a cause and then a remedy, which it words for an HTTP caller."""
    cause = error.message.partition("; ")[0].removeprefix("If-Match: ")
    return f"{cause}; {remedy} ({error.code})"

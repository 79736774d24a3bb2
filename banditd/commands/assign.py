"""`banditd assign`."""

import time
from typing import TYPE_CHECKING

import typer

from banditd.campaign.flags import Columns, Encoding, File
from banditd.connection import DEFAULT_URL, Key, Name, Output, Url, connect
from banditd.terminal import BAD_INPUT, FAILED, fail, notify

if TYPE_CHECKING:
    from banditd_client import Experiment


def assign(
    name: Name,
    file: File,
    output: Output = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Add an arm and a decision_id to each row of a CSV that has a unit column.

    It is safe to run again within the experiment's sticky_seconds.
    """
    from banditd.campaign.output import whole_output
    from banditd.campaign.recipients import Recipients
    from banditd.campaign.sending import answered, settings_of
    from banditd.campaign.source import checking
    from banditd.campaign.tally import Tally
    from banditd_client import Decision
    from simulator.inputs.copying import Copy

    if output and output.exists() and file.exists() and output.samefile(file):
        fail(f"{output} is the input; name another file with --output", BAD_INPUT)
    with connect(url, key) as client:
        state = settings_of(client, name)
        if state.get("positions"):
            fail(f"'{name}' ranks lists, and a row holds one arm; use /rank/batch", BAD_INPUT)
        with checking():
            recipients = Recipients(state, file, encoding, columns or [])
        _check_writable([arm["name"] for arm in state["arms"]], encoding)
        _check_writable([*recipients.headings.values()], encoding)
        source, started = recipients.source, time.monotonic()
        tally = Tally(recipients.rows, ("assigned", "repeated", "kept"))
        with whole_output(output, encoding) as write, source.lines() as lines:
            notify(_on_running_again(state))
            copy = Copy(source.sheet, lines, write, recipients.headings)
            answers = answered(source.rows(), recipients.request, client.choose_batch)
            with tally.counting("Nothing was written; run the same command again") as count:
                for line, answer in answers:
                    if isinstance(answer, Decision):
                        cells = answer.arm, answer.decision_id
                        copy.fill(line, dict(zip(recipients.places, cells, strict=True)))
                        count("repeated" if answer.repeat else "assigned")
                    else:
                        copy.fill(line, {})
                        count(answer or "kept")
                copy.finish()
    if not state.get("finished") and time.monotonic() - started > _sticky_seconds(state):
        notify("this took longer than sticky_seconds, so a unit on two rows may have two decisions")
    notify(str(tally))
    if tally.counts["refused"]:
        raise typer.Exit(FAILED)


def _sticky_seconds(state: "Experiment") -> float:
    return state["sticky_seconds"] or state["window_seconds"]


def _on_running_again(state: "Experiment") -> str:
    if finished := state.get("finished"):
        return (
            f"'{state['name']}' has finished: every unit gets '{finished}', "
            "whatever it had before, and nothing is counted"
        )
    return (
        f"a unit keeps its decision for {_sticky_seconds(state):,.0f} s (sticky_seconds), and "
        f"until then it is safe to run this again; rewards count for {state['window_seconds']:,} s"
    )


def _check_writable(names: list[str], encoding: str) -> None:
    for name in names:
        try:
            name.encode(encoding)
        except UnicodeError:
            fail(f"{encoding} cannot hold '{name}'; save the file as \"CSV UTF-8\"", BAD_INPUT)

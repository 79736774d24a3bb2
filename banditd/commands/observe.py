"""`banditd observe`."""

from enum import StrEnum
from typing import Annotated

import typer

from banditd.campaign.flags import Columns, Encoding, File
from banditd.connection import DEFAULT_URL, AsJson, Key, Name, Url, connect
from banditd.terminal import BAD_INPUT, FAILED, fail, notify, print_json


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def observe(
    name: Name,
    file: File,
    columns: Columns = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(help="Whether the day or the month is first, if the file does not show it."),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Of times with no offset: UTC, Europe/Berlin or +02:00."),
    ] = None,
    encoding: Encoding = "utf-8",
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Upload rewards from a CSV whose columns are an observe's fields, such as unit and reward.

    It is safe to run again.
    """
    from banditd.campaign.outcomes import Outcomes
    from banditd.campaign.sending import answered, settings_of
    from banditd.campaign.source import checking
    from banditd.campaign.tally import Tally
    from banditd_client import Observation
    from simulator.inputs.times import Times, parse_zone

    try:
        times = Times(str(file), date_order, parse_zone(timezone) if timezone else None)
    except ValueError:
        fail(f"--timezone {timezone}: give UTC, a name like Europe/Berlin, or +02:00", BAD_INPUT)
    with connect(url, key) as client:
        state = settings_of(client, name)
        with checking():
            outcomes = Outcomes(state, file, encoding, columns or [], times)
        tally = Tally(outcomes.rows, ("recorded", "duplicate", "ignored", "blank"))
        with tally.counting("Run the same command again; nothing counts twice") as count:
            for _, answer in answered(outcomes.in_order(), outcomes.request, client.observe_batch):
                count(answer.status if isinstance(answer, Observation) else answer or "blank")
    counts = tally.counts
    if counts["blank"] and state["feedback"] == "explicit":
        notify("a blank reward teaches nothing under explicit feedback; write 0 for a failure")
    if counts["duplicate"] and outcomes.unnamed_amounts:
        notify(
            "an amount with no event_id is a duplicate if its decision has had the same; "
            "give a new order an event_id"
        )
    if counts["ignored"]:
        notify("rows are ignored if their arm was removed, or the experiment had finished")
    if as_json:
        print_json({"rows": tally.done, **counts})
    else:
        print(tally)
    if counts["refused"]:
        raise typer.Exit(FAILED)

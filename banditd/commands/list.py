"""`banditd list`."""

from typing import Annotated

import typer

from banditd.connection import DEFAULT_URL, AsJson, Key, Url, connect
from banditd.measures import overall_amounts
from banditd.state import describe_policy
from banditd.terminal import console, print_json, printable, table
from banditd.unreadable import listing

LONGEST_DESCRIPTION = 40


def list_experiments(
    prefix: Annotated[str, typer.Option(help="Only names that start with this.")] = "",
    search: Annotated[
        str, typer.Option(metavar="TEXT", help="Only with this in the name or description.")
    ] = "",
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="TAG", help="Only with this tag. Repeat it to need several."),
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """List the experiments."""
    with connect(url, key) as client:
        experiments, unreadable = listing(client, prefix, search, tags or ())
    if as_json:
        print_json({"experiments": experiments, "unreadable": unreadable})
        return
    if experiments:
        figures = [overall_amounts(each) for each in experiments]
        more = max(figures, key=len).keys()
        finished = ["finished on"] if any("finished" in each for each in experiments) else []
        positions = ["positions"] if any("positions" in each for each in experiments) else []
        tagged = ["tags"] if any("tags" in each for each in experiments) else []
        described = ["description"] if any("description" in each for each in experiments) else []
        rows = (
            [
                each["name"],
                *(_shortened(each.get("description", "")) for _ in described),
                *(", ".join(each.get("tags", ())) for _ in tagged),
                describe_policy(each["policy"]),
                each["created_at"],
                *(each.get("finished", "") for _ in finished),
                *(str(each.get("positions", "")) for _ in positions),
                f"{len(each['arms']):,}",
                f"{each['decisions']:,}",
                *(amounts.get(heading, "") for heading in more),
            ]
            for each, amounts in zip(experiments, figures, strict=True)
        )
        texts = ["experiment", *described, *tagged, "policy", "created", *finished]
        headings = [*texts, *positions, "arms", "decisions", *more]
        console().print(table(headings, rows, text_columns=len(texts)))
    elif not unreadable:
        print("No experiment matches." if search or tags else "No experiments.")
    for each in unreadable:
        print(printable(f"Unreadable: {each['message']} ({each['code']})"))


def _shortened(description: str) -> str:
    line = " ".join(description.split())
    return line if len(line) <= LONGEST_DESCRIPTION else f"{line[: LONGEST_DESCRIPTION - 3]}..."

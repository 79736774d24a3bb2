"""The flags that `replay` and `simulate` share."""

from pathlib import Path
from typing import Annotated

import typer

TrueMeans = Annotated[
    str | None, typer.Option(help="The arms' true success rates.", show_default="0.2,0.5,0.65")
]
TableFile = Annotated[
    Path | None,
    typer.Option("--table", metavar="FILE", help="Your own rewards: CSV, a column per arm."),
]
ReportFile = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a page of charts.")
]

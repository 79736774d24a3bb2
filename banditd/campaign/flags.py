"""The flags that say how to read the file."""

from pathlib import Path
from typing import Annotated

import typer

File = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file with a header.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=COLUMN",
        help="The column that holds a field, as in unit=email. FIELD= reads none. Repeatable.",
    ),
]
Encoding = Annotated[
    str,
    typer.Option(metavar="NAME", help="The file's, such as utf-16 for Excel's \"Unicode Text\"."),
]

"""Writing a story as one HTML file that needs no network."""

import html
import json
import os
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from string import Template
from urllib.parse import quote

from simulator.report.document import document
from simulator.report.result import ResultTable, conclude, lowest
from simulator.report.story import Story


def check_report_path(path: Path, *inputs: Path | None) -> None:
    """Raise a ValueError now, not after the work, if the report could not go there."""
    try:
        existed = path.exists()
        if existed and any(each and each.exists() and path.samefile(each) for each in inputs):
            raise ValueError(f"the report would overwrite its input, {path}")
        # Appending nothing leaves an earlier report whole; a pipe with no reader must not block.
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK, 0o666))
        if not existed:
            path.resolve().unlink()
    except OSError as error:
        raise ValueError(f"cannot write the report to {path}: {error.strerror}") from None


def write_report(path: Path, story: Story, dashboard: Traversable) -> None:
    """`dashboard` is the dashboard's folder, whose charting code the report shares.

    Raises a ValueError that names the cause if the file cannot be written.
    """
    assets = files("simulator.report")
    regrets = {each.policy.label: each.final_regret for each in story.policies}
    scripts = sorted((assets / "scripts").iterdir(), key=lambda script: script.name)
    page = Template(_joined(assets / "page.html")).substitute(
        title=html.escape(story.title),
        description=html.escape(story.description),
        note=html.escape(story.note),
        conclusion=html.escape(conclude(regrets)),
        table=_table(story.table, lowest(regrets)),
        key=html.escape(" ".join(story.table.key)),
        style=_joined(dashboard / "plot.css", assets / "page.css"),
        # With no "<" in it, no name can end the script element.
        story=json.dumps(document(story), separators=(",", ":")).replace("<", "\\u003c"),
        licence=_joined(dashboard / "vendor" / "LICENSE.md"),
        library=_joined(dashboard / "vendor" / "chart.umd.min.js"),
        imports=_import_map(dashboard / "plot.js", dashboard / "labels.js", *scripts),
    )
    try:
        path.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise ValueError(f"cannot write the report to {path}: {error.strerror}") from None


def _joined(*sources: Traversable) -> str:
    return "\n".join(source.read_text("utf-8") for source in sources)


def _import_map(*scripts: Traversable) -> str:
    """Lets the scripts import one another by file name, from inside the page."""
    imports = {each.name: f"data:text/javascript,{quote(each.read_bytes())}" for each in scripts}
    return json.dumps({"imports": imports})


def _table(table: ResultTable, leader: str) -> str:
    order = list(dict.fromkeys([*table.foremost, *table.headings[1:]]))
    head = "".join(f"<th>{html.escape(heading)}</th>" for heading in [table.headings[0], *order])
    rows = []
    for row in table.rows:
        cells = dict(zip(table.headings, map(html.escape, row), strict=True))
        figures = "".join(f"<td>{cells[heading]}</td>" for heading in order)
        opening = '<tr class="leader">' if row[0] == leader else "<tr>"
        rows.append(f'{opening}<th scope="row">{html.escape(row[0])}</th>{figures}</tr>')
    return f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody>"

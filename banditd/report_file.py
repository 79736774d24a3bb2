"""The simulator's HTML report, drawn with the dashboard's charting code."""

from importlib.resources import files
from pathlib import Path

from banditd.terminal import fail, notify
from simulator.report.page import write_report
from simulator.report.story import Story


def save_report(path: Path, story: Story) -> None:
    try:
        write_report(path, story, files("agent") / "dashboard")
    except ValueError as error:
        fail(str(error))
    notify(f"wrote {path}")

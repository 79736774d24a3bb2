"""Writing a story as one HTML file that needs no network."""

import html
import json
import os
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from policies.arrays import Floats
from policies.empirical import EmpiricalPolicy
from policies.evidence.counts import Evidence
from simulator.report.story import BAND, PolicyStory, Priors, Story

DIGITS = 6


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
    page = Template(_joined(assets / "page.html")).substitute(
        title=html.escape(story.title),
        description=html.escape(story.description),
        note=html.escape(story.note),
        low=BAND[0],
        high=BAND[1],
        style=_joined(dashboard / "plot.css", assets / "page.css"),
        # With no "<" in it, no name can end the script element.
        story=json.dumps(_document(story), separators=(",", ":")).replace("<", "\\u003c"),
        licence=_joined(dashboard / "vendor" / "LICENSE.md"),
        library=_joined(dashboard / "vendor" / "chart.umd.min.js"),
        script=_joined(dashboard / "plot.js", assets / "page.js"),
    )
    try:
        path.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise ValueError(f"cannot write the report to {path}: {error.strerror}") from None


def _joined(*sources: Traversable) -> str:
    return "\n".join(source.read_text("utf-8") for source in sources)


def _document(story: Story) -> dict[str, Any]:
    return {
        "arms": story.arms,
        "means": story.means and _plain(np.array(story.means)),
        "priors": story.priors,
        "rounds": story.rounds.tolist(),
        "policies": [_policy(each, story.priors) for each in story.policies],
    }


def _policy(story: PolicyStory, priors: Priors | None) -> dict[str, Any]:
    return {
        "label": story.policy.label,
        "regret": _plain(story.regret),
        "low": _plain(story.regret_low),
        "high": _plain(story.regret_high),
        "shares": _plain(story.shares),
        "successes": _plain(story.successes),
        "failures": _plain(story.failures),
        "index": _index(story, priors),
    }


def _index(story: PolicyStory, priors: Priors | None) -> dict[str, Any] | None:
    """The policy's own index at each checkpoint, and the mean that it starts from."""
    index = getattr(story.policy, "index", None)
    if index is None:
        return None
    alpha, beta = zip(*priors, strict=True) if priors else (None, None)
    evidence = Evidence.from_counts(
        story.successes, story.failures, prior_alpha=alpha, prior_beta=beta
    )
    observed = isinstance(story.policy, EmpiricalPolicy)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = index(evidence)
        mean = evidence.successes / evidence.trials if observed else evidence.belief.mean
    return {
        "basis": "observed rate" if observed else "posterior mean",
        "mean": _plain(mean),
        "bonus": _plain(total - mean),
    }


def _plain(values: Floats) -> Any:
    """Nested lists for JSON, with null where an untried arm has no value."""
    rounded = np.round(values, DIGITS).astype(object)
    rounded[~np.isfinite(values)] = None
    return rounded.tolist()

"""Values and features that were not there while the arms were being tried.

An arm that lost among the first visitors is hardly served any more, so nothing could show that it
suits those from a new country. A newcomer therefore gets an effect of its own, which is presumed to
matter until trials there say otherwise.
"""

from collections.abc import Sequence

import numpy as np

from policies.arrays import Floats
from policies.context.columns import Columns
from policies.context.effects import WHOLE, Group

RECENT = 8  # the latest lessons are one in so many of all
LEAST_SHARE, LEAST_TRIALS = 0.01, 12  # that a newcomer has among those
RISE = 3.0  # times its share of all trials


def newcomers_among(
    held: Sequence[Group], columns: Columns, design: Floats, trials: Floats, ever: Floats
) -> tuple[Group, ...]:
    """`design` and `trials` are of the latest lessons, and `ever` sums all trials × x."""
    lately = np.maximum(trials, 0.0) @ design
    has_risen = lately * ever[0] > RISE * ever * lately[0]
    is_new = has_risen & (lately >= max(LEAST_TRIALS, LEAST_SHARE * lately[0]))
    found: list[Group] = []
    for index, (feature, block, span) in enumerate(
        zip(columns.features, columns.blocks, columns.spans, strict=True)
    ):
        marks = [WHOLE]
        if feature.type == "category":
            marks, span = block.marks.tolist(), slice(span.start + 1, span.stop)
        news = zip(marks, is_new[span], strict=False)
        found += [(index, mark) for mark, new in news if new or (index, mark) in held]
    return tuple(found)

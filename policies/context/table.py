"""Contexts as one table of doubles: a row for each, and NaN for what is missing."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from math import nan

import numpy as np

from policies.arrays import Floats
from policies.context.inputs import Contexts, Feature


@lru_cache(maxsize=4096)
def digest(value: str | None) -> float:
    """A whole number that stands for a category's value, the same in every process."""
    if value is None:
        return nan
    return float(int.from_bytes(blake2b(value.encode(errors="surrogatepass")).digest()[:6]))


def starts(features: Sequence[Feature]) -> list[int]:
    """Where each feature's entries begin in a row, and then where the row ends."""
    return [0, *accumulate(feature.size for feature in features)]


def tabulate(features: Sequence[Feature], contexts: Contexts) -> Floats:
    """A category may come as text, or as the digests that `untabulate` gives."""
    table = np.empty((len(contexts[0]), sum(feature.size for feature in features)))
    start = 0
    for (kind, size), values in zip(features, contexts, strict=True):
        if kind == "vector":
            table[:, start : start + size] = values
        elif isinstance(values, np.ndarray) and values.dtype.kind == "f":
            table[:, start] = values
        else:
            table[:, start] = list(map(digest, values)) if kind == "category" else values
        start += size
    # A quarter of any finite double can be taken from a quarter of another. Digests stay exact.
    table *= 0.25
    return table


def untabulate(features: Sequence[Feature], table: Floats) -> Contexts:
    whole = table * 4.0
    return [
        whole[:, start : start + size] if kind == "vector" else whole[:, start]
        for (kind, size), start in zip(features, starts(features), strict=False)
    ]


def resized(table: Floats, width: int) -> Floats:
    """With features dropped from the end, or missing ones added there."""
    if table.shape[1] >= width:
        return table[:, :width]
    return np.hstack([table, np.full((len(table), width - table.shape[1]), nan)])

"""The arrays that the maths is written in. Arms lie along the last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ARMS = 1_000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
_FEW_ARMS = 32  # up to which Python goes through a list sooner than numpy begins


def total(values: Floats) -> Any:
    """Over the arms, in a form that broadcasts against them: for one experiment, a number."""
    if values.ndim == 1 and len(values) <= _FEW_ARMS:
        return sum(values.tolist())
    return values.sum(axis=-1, keepdims=values.ndim > 1)


def highest(values: Floats) -> Any:
    """Likewise."""
    if values.ndim == 1 and len(values) <= _FEW_ARMS:
        return max(values.tolist())
    return values.max(axis=-1, keepdims=values.ndim > 1)


def lowest(values: Floats) -> Any:
    if values.ndim == 1 and len(values) <= _FEW_ARMS:
        return min(values.tolist())
    return values.min(axis=-1, keepdims=values.ndim > 1)

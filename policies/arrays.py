"""The arrays that the maths is written in. Arms lie along the last axis."""

import numpy as np
from numpy.typing import NDArray

MAX_ARMS = 1_000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

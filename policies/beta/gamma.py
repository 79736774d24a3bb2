"""Gamma draws for large arrays, about twice as fast as numpy's, which makes them one by one.

Marsaglia and Tsang (2000), "A simple method for generating gamma variables": with d = shape − 1/3,
a normal x and w = x / sqrt(9d), propose d(1 + w)³ and keep it with probability
exp(3d(ln(1 + w) − w + w²/2 − w³/3)). Here the proposals are made in single-precision vector
arithmetic, and a bound settles nearly all of them without that logarithm.
"""

import numpy as np
from numpy.typing import NDArray

from policies.arrays import Floats

Singles = NDArray[np.float32]

# glibc hands freed memory back to the system, and faulting it in again at each step costs more
# than this sampler saves. Once it has freed a block this large, it keeps up to twice as much.
np.empty(4 * 2**20, dtype=np.uint8)


def gamma_pairs(generator: np.random.Generator, shapes: Floats) -> Floats:
    """A draw for each shape of a contiguous [2, N] array. Every shape must be at least 1."""
    uniform = _uniform(generator, (4, shapes.shape[1]))
    x, u = _normal_pairs(uniform[0], uniform[1]), uniform[2:]
    d = shapes - 1 / 3
    w = x / np.sqrt(9 * d.astype(np.float32))
    # The chance of a rejection is at most (xw)² / (12 min(1, 1 + w)).
    x *= w
    doubtful = np.flatnonzero(x * x >= 12 * u * np.minimum(1 + w, 1))

    # Double precision from here, or draws for large shapes would tie.
    root = w.astype(np.float64)
    root += 1
    draws = d * root
    draws *= root
    draws *= root

    doubt = root.take(doubtful) - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        remainder = np.log1p(doubt) - doubt * (1 - doubt * (1 / 2 - doubt / 3))
    kept = u.take(doubtful) > -np.expm1(3 * d.take(doubtful) * remainder)
    rejected = doubtful[~kept]
    draws.put(rejected, generator.standard_gamma(shapes.take(rejected)))
    return draws


def _uniform(generator: np.random.Generator, shape: tuple[int, int]) -> Singles:
    """Draws from (0, 1], two from each 64 random bits."""
    bits = generator.integers(2**64, size=shape[0] * shape[1] // 2, dtype=np.uint64)
    uniform = bits.view(np.uint32).astype(np.float32).reshape(shape)
    uniform += 0.5
    uniform *= 2.0**-32
    return uniform


def _normal_pairs(first: Singles, second: Singles) -> Singles:
    """The Box–Muller transform."""
    angle = second * (2 * np.pi)
    pairs = np.empty((2, len(angle)), dtype=np.float32)
    np.cos(angle, out=pairs[0])
    np.sin(angle, out=pairs[1])
    pairs *= np.sqrt(-2 * np.log(first))
    return pairs

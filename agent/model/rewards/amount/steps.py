"""Amounts as whole numbers of steps, so that sums and refunds are exact.

>>> steps = Steps(cap=500)
>>> steps.of(19.99), steps.amount(3 * 199_900), steps.cap
(199900, 59.97, 5000000)
"""

from decimal import Decimal

MOST_CAPS = 1_000_000  # in one reward
# Lua's numbers are exact to 2⁵³ only, so it gets a high and a low limb. money.lua has the same.
LIMB = 2**28
PACKED_SIZE = 10
_ZERO = 2**47


class Steps:
    def __init__(self, cap: float) -> None:
        # Decimal digits as they were written: the float 0.07 times 100 is not 7.
        written = Decimal(repr(cap))
        self._decimals = max(2, 6 - written.adjusted())
        self._most = written * MOST_CAPS
        self._per_unit: int = 10**self._decimals
        self.cap = int(written.scaleb(self._decimals))

    def of(self, amount: float) -> int | None:
        """To the nearest step, or None if it is too large."""
        written = Decimal(repr(amount))
        return round(written.scaleb(self._decimals)) if abs(written) <= self._most else None

    def amount(self, steps: int) -> float:
        return steps / self._per_unit


def pack(steps: int) -> bytes:
    high, low = divmod(steps, LIMB)
    return (high + _ZERO).to_bytes(6) + low.to_bytes(4)


def unpack(packed: bytes) -> int:
    return (int.from_bytes(packed[:6]) - _ZERO) * LIMB + int.from_bytes(packed[6:])

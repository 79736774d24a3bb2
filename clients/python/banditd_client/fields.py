"""An application's ids, rewards and times, as the agent takes them."""

import math
import operator
from collections.abc import Hashable
from datetime import UTC, datetime
from decimal import Decimal
from numbers import Integral, Number, Rational, Real
from typing import Any, SupportsFloat
from uuid import UUID

Id = Hashable  # no narrower type covers every database's; `spelled_id` says which are taken

MOST_DIGITS = 256


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out what is unset. A reward of `False` and a unit of 0 are set."""
    return {name: value for name, value in fields.items() if value is not None}


def spelled_id(field: str, value: Id | None) -> Any:
    """The id's one spelling: text, or an integer, which to the agent is its decimal text."""
    # The agent judges what JSON can carry. It refuses True and 1.0, for that item of a batch alone.
    if value is None or isinstance(value, str | int | float | list | tuple | dict):
        return value
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Integral):
        return operator.index(value)
    if isinstance(value, Decimal) and _is_whole(value):
        return int(value)
    if not isinstance(value, Number) and _is_rebuilt_from_text(value):
        return str(value)
    raise TypeError(
        f"{field} must be a string, an integer or an id such as a UUID, and this "
        f"{type(value).__name__} is none; pass its id, or text that is always the same for it"
    )


def spelled_amount(field: str, value: SupportsFloat | None) -> Any:
    """As a plain number. The agent refuses NaN and text, for that item of a batch alone."""
    if value is None or isinstance(value, str | int | list | tuple | dict):
        return value
    if getattr(value, "dtype", None) == "bool":  # numpy's is no kind of number
        return bool(value)
    if not isinstance(value, Real | Decimal):
        raise TypeError(
            f"{field} must be a number, such as a float or a Decimal, not {type(value).__name__}"
        )
    # As it is written: numpy's float32 holds 1234.56 as 1234.56006.
    number = float(value) if isinstance(value, float | Rational) else float(str(value))
    return number if math.isfinite(number) else str(number)  # JSON has no NaN


def spelled_time(field: str, value: datetime | None) -> str | None:
    if value is None:
        return None
    if not isinstance(value, datetime):
        raise TypeError(f"{field} must be a datetime, not {type(value).__name__}")
    if value.utcoffset() is None:
        raise ValueError(
            f"{field} has no time zone, so it could mean any of many moments; "
            "if it is in UTC, pass value.replace(tzinfo=datetime.UTC)"
        )
    return value.astimezone(UTC).isoformat()


def _is_whole(value: Decimal) -> bool:
    return value.is_finite() and value.adjusted() < MOST_DIGITS and value == int(value)


def _is_rebuilt_from_text(value: Any) -> bool:
    """If so, no other id has this text, unlike a user's name or "AnonymousUser"."""
    kind: Any = type(value)
    if kind.__hash__ in (None, object.__hash__) or kind.__str__ is object.__str__:
        return False
    try:
        return (kind(str(value)) == value) is True
    except Exception:  # each library has its own for text that is not an id
        return False

"""An application's context, as the agent takes it. Knows numpy and pandas by shape alone."""

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from banditd_client.fields import spelled_amount

Context = Mapping[str, Any]

PANDAS_BLANKS = ("NAType", "NaTType")
EXACT_INTEGERS = 2**53  # a float beyond this has lost its last digits


def spelled_context(context: Context | None) -> dict[str, Any] | None:
    """The agent judges names and types, for that item of a batch alone."""
    if context is None:
        return None
    if not hasattr(context, "items"):  # a row of a data frame is no Mapping
        raise TypeError(
            f"context must be a dict of each feature's value, not {type(context).__name__}"
        )
    return {name: _value(f"context.{name}", value) for name, value in context.items()}


def _value(field: str, value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if type(value).__name__ in PANDAS_BLANKS:
        return None
    if getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M"):
        raise _unusable(field, value)  # numpy would hand a time over as an integer of any unit
    if isinstance(value, Real | Decimal):
        return _number(field, value)
    if isinstance(value, list | tuple):
        return _vector(field, value)
    if hasattr(value, "tolist"):
        return _value(field, value.tolist())
    if isinstance(value, UUID):
        return str(value)
    raise _unusable(field, value)


def _number(field: str, value: Any) -> Any:
    if isinstance(value, Integral):
        return int(value)
    number = float(spelled_amount(field, value))
    if math.isnan(number):  # how pandas writes a blank
        return None
    if math.isinf(number):
        return str(number)  # JSON has none, and the agent refuses text for a number
    # One blank turns a column of category codes into floats, and 3.0 must remain 3.
    return int(number) if number.is_integer() and abs(number) <= EXACT_INTEGERS else number


def _vector(field: str, values: list[Any] | tuple[Any, ...]) -> list[Any]:
    return [
        each if type(each) is float and math.isfinite(each) else _value(field, each)
        for each in values
    ]


def _unusable(field: str, value: object) -> TypeError:
    return TypeError(
        f"{field} must be a string, a number, a boolean or a list of numbers, "
        f"not {type(value).__name__}"
    )

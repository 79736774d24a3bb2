"""Numbers in the text of a flag."""

import math

from banditd.terminal import BAD_INPUT, fail


def finite(text: str, wanted: str) -> float:
    """Anything else ends the command, with `wanted` as the start of the message."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        fail(f"{wanted}, not {text!r}", BAD_INPUT)
    return number


def numbers(flag: str, text: str, example: str) -> list[float]:
    """Raises a ValueError that names the flag and shows the example."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        message = f"{flag} takes numbers and commas, as in {example}, not {text!r}"
        raise ValueError(message) from None

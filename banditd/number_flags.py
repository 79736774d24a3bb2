"""Flags that take several numbers."""


def numbers(flag: str, text: str, example: str) -> list[float]:
    """Raises a ValueError that names the flag and shows the example."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        message = f"{flag} takes numbers and commas, as in {example}, not {text!r}"
        raise ValueError(message) from None

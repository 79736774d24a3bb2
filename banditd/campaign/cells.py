"""Reading one cell as a field. Each ValueError completes a sentence that starts with the cell."""

from contextlib import suppress

from agent.model.decision_id import experiment_of
from simulator.amounts.money import Money, parse_amount
from simulator.inputs.spreadsheet import Row, parse_number

# A spreadsheet writes TRUE and FALSE in its user's language.
_YES = ("yes", "y", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
_NO = ("no", "n", "f", "falsch", "faux", "falso", "onwaar")


class Numbers:
    """A column of amounts. Every cell is seen, then it is settled, and then any can be read."""

    def __init__(self, name: str, delimiter: str) -> None:
        self._money = Money(name, delimiter)

    def see(self, row: Row, place: int) -> None:
        text = row.cells[place]
        if (written := parse_amount(text)) is None:
            return
        if written.currency and (first := self._money.currency) not in ("", written.currency):
            raise row.refuse(place, f"is not in {first}, as those above are; use one currency")
        with suppress(ValueError):  # `read` refuses that cell alone
            self._money.read(text, row.line)

    def settle(self) -> None:
        self._money.settle([], [])

    def read(self, text: str) -> float:
        value, doubt = self._money.read(text, 0)
        return float(self._money.settle([value], [doubt])[0]) if doubt else value


def truth(text: str) -> bool:
    if text.lower() in _YES + _NO:
        return text.lower() in _YES
    if (value := parse_number(text)) not in (0, 1):
        raise ValueError("is not 0 or 1, nor TRUE or FALSE")
    return value == 1


def vector(text: str, size: int) -> list[float | None]:
    parts = text.removeprefix("[").removesuffix("]").replace(",", " ").split()
    numbers = [parse_number(part) for part in parts]
    if len(numbers) != size or None in numbers:
        raise ValueError(f"is not a list of {size} numbers with decimal points, as in [0.1, 0.2]")
    return numbers


def decision_of(experiment: str, text: str) -> str:
    if (owner := experiment_of(text)) is None:
        raise ValueError("is not a whole decision id, as `banditd assign` or a choose gives it")
    if owner != experiment:
        raise ValueError(f"is a decision of '{owner}', not of '{experiment}'")
    return text

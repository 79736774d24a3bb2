"""Whether a log's arms came and went. No row says so, but their lifetimes show it."""

from dataclasses import dataclass

# Two arms that were both there throughout have their rows apart by luck once in 10¹⁷.
TELLING_ROWS = 30


@dataclass(slots=True)
class _Lifetime:
    first: int
    last: int
    rows: int


class Turnover:
    def __init__(self) -> None:
        self._lifetimes: dict[str, _Lifetime] = {}

    def add(self, arm: str, line: int) -> None:
        if lifetime := self._lifetimes.get(arm):
            lifetime.last = line
            lifetime.rows += 1
        else:
            self._lifetimes[arm] = _Lifetime(line, line, 1)

    def example(self) -> tuple[str, str] | None:
        """An arm that had gone, and one that came after that, if there are such."""
        known = {arm: each for arm, each in self._lifetimes.items() if each.rows >= TELLING_ROWS}
        if not known:
            return None
        gone = min(known, key=lambda arm: known[arm].last)
        come = max(known, key=lambda arm: known[arm].first)
        return (gone, come) if known[gone].last < known[come].first else None

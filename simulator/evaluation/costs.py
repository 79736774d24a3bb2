"""A log of costs, in which the lower of two values is the success."""


class Costs:
    """0 is a failure beside -1 and a success beside 1, so only the whole log says which."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def add(self, cost: int) -> None:
        self._seen.add(cost)
        if len(self._seen) > 2:
            raise ValueError(f"{cost} is a third cost; keep one for success and one for failure")

    def success(self) -> int:
        if self._seen == {0}:
            raise ValueError("every cost is 0, which may be success or failure; give rewards")
        return -1 if -1 in self._seen else 0

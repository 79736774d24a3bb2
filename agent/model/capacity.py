"""A worker's room for waiting work, shared so that no one taker can use it up."""


class Capacity:
    """A taker may hold no more than it leaves free: half alone, a third each for two, and so on.

    >>> room = Capacity(10)
    >>> room.take(5, held=0), room.take(1, held=5), room.take(1, held=0)
    (True, False, True)
    """

    def __init__(self, size: int) -> None:
        self.free = size

    def take(self, amount: int, held: int) -> bool:
        if held + amount > self.free - amount:
            return False
        self.free -= amount
        return True

    def give_back(self, amount: int) -> None:
        self.free += amount

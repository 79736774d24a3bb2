"""One call of a script for several experiments, which then share the making of its modules.

Its keys are theirs. Its arguments are a star, and then each one's own behind their number. Its
reply is a list of their replies or errors, so one experiment's failure is not another's.
"""

from collections.abc import Sequence
from typing import Any

Argument = bytes | str | int | float
Command = tuple[Argument, ...]

MOST_JOINED = 64
_HEAD = 4  # EVALSHA, the script, 1 and the key


def grouped(scripts: Sequence[Argument | None]) -> list[list[int]]:
    """The indices of the calls that go together. One with None for its script goes alone."""
    groups: list[list[int]] = []
    gathering: dict[Argument | None, list[int]] = {}
    for index, script in enumerate(scripts):
        group = gathering.get(script)
        if group is None or script is None or len(group) == MOST_JOINED:
            group = gathering[script] = []
            groups.append(group)
        group.append(index)
    return groups


def joined(commands: list[Command]) -> Command:
    if len(commands) == 1:
        return commands[0]
    arguments = [*commands[0][:2], len(commands), *[each[_HEAD - 1] for each in commands], b"*"]
    for each in commands:
        arguments.append(len(each) - _HEAD)
        arguments += each[_HEAD:]
    return tuple(arguments)


def parted(reply: Any, calls: int) -> list[Any]:
    return reply if calls > 1 and isinstance(reply, list) else [reply] * calls

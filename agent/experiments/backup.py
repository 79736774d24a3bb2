"""Reading an experiment for a backup: a head, then pages of pieces of its keys."""

from asyncio import to_thread

from agent.experiments.restore import checked_head
from agent.model.errors import damaged
from agent.schemas.backup import MOST_ITEMS, Head, Page, Piece
from agent.store import formats
from agent.store.keys import STATE_FIELDS, key_with
from agent.store.overview import read_record
from agent.store.transfer import Copy


async def take(copy: Copy) -> Head:
    """It refuses one that a restore would refuse."""
    text, stored, keys = await copy.take()
    rules = formats.rules(await to_thread(read_record, copy.name, text))
    # Latin-1, because `turn` is binary. The other fields describe a store or its workers.
    state = {field.decode("latin-1"): value.decode("latin-1") for field, value in stored.items()}
    state = {
        field: value for field, value in state.items() if field in STATE_FIELDS or field in rules
    }
    head = Head(record=text, state=state, keys=keys)
    try:
        await to_thread(checked_head, copy.name, head)
    except ValueError as flaw:
        raise damaged(copy.name, str(flaw)) from None
    return head


async def page(copy: Copy, cursor: str) -> Page:
    parts, following = await copy.page(cursor)
    pieces = [
        Piece(
            key=suffix,
            size=size,
            at=position + first if _is_list(suffix) else 0,
            items=list(items[first : first + MOST_ITEMS]),
        )
        for suffix, size, position, items in parts
        for first in range(0, len(items), MOST_ITEMS)  # Redis scans a small hash whole
    ]
    return Page(pieces=pieces, next_cursor=following)


def _is_list(suffix: str) -> bool:
    key = key_with(suffix)
    return key is not None and key.type == "list"

"""Names that differ only in how they were typed, and so may stand for one thing.

They are never merged: a test of "Buy now" against "BUY NOW" is a real test.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from unicodedata import category, normalize

from simulator.inputs.spreadsheet import parse_number, shown

MOST_PAIRS = 5

_TYPOGRAPHY = str.maketrans("‘’“”‐–—。", "''\"\"---.")
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)|\s+")


def alike(lines: Mapping[str, int | None]) -> Iterator[str]:
    """Describe each name that is spelled like an earlier one, given the line that each is on.

    >>> list(alike({"short": 2, "long": 3, "Short.": 9}))
    ["'short' (line 2) and 'Short.' (line 9)"]
    """
    first: dict[str | float, str] = {}
    for name in lines:
        if (earlier := first.setdefault(_plain(name), name)) != name:
            # Two Unicode forms of one text look the same until they are spelled out.
            hidden = normalize("NFC", earlier) == normalize("NFC", name)
            yield " and ".join(
                (ascii(each) if hidden else shown(each, 200))
                + (f" (line {lines[each]})" if lines[each] else "")
                for each in (earlier, name)
            )


def spelling_warning(kind: str, pairs: Iterable[str]) -> str | None:
    """One message for all the pairs of this kind of name, if there are any."""
    rest = iter(pairs)
    if not (listed := list(islice(rest, MOST_PAIRS))):
        return None
    if more := sum(1 for _ in rest):
        listed.append(f"{more:,} more")
    return (
        f"Read as different {kind}, though spelled nearly alike: {'; '.join(listed)}. "
        "If they are the same, spell them the same."
    )


def _plain(name: str) -> str | float:
    text = _ACCENTS.sub("", normalize("NFKD", name).casefold()).translate(_TYPOGRAPHY)
    text = "".join(char for char in text if char.isspace() or category(char) not in ("Cc", "Cf"))
    text = _WORD_GAP.sub(" ", text).strip().rstrip(". ")
    # A spreadsheet rewrites 01 as 1, and pandas 1 as 1.0. A float cannot tell long ids apart.
    number = parse_number(text) if len(text) <= 15 and "e" not in text else None
    return text if number is None else number

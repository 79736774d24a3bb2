"""Ids and names in cells. They are text, whatever they look like.

>>> [read_id(cell) for cell in ("007", '="007"', "'+4930123", "NULL")]
['007', '007', '+4930123', 'NULL']
"""

import re

_FORMULA = tuple("=+-@\t\r'")
_AS_TEXT = re.compile(r'="([^"]*)"')  # how an export keeps a spreadsheet off its zeros
_NO_IDS = {
    re.compile(r"[+-]?\d([.,]\d+)?e\+\d+", re.IGNORECASE): (
        "has lost digits to a spreadsheet; import the original with this column as text"
    ),
    re.compile(r"\d+[.,]0"): "is an id turned into a decimal number; export this column as text",
    re.compile(r"#(NAME\?|(VALUE|REF|NUM|NULL|DIV/0|ERROR|SPILL)!|#+)|Err:\d{3}"): (
        "is a spreadsheet's error; import the original with this column as text"
    ),
    re.compile(r".*[\r\n].*", re.DOTALL): "runs over several lines; is a quote left open?",
    re.compile(r"(`{3,}|~{3,}) ?\w*"): "is the fence of a Markdown code block; remove that line",
}


def guarded(text: str) -> str:
    """Never a formula. An apostrophe is guarded too, so that one can always be taken off."""
    return f"'{text}" if text.startswith(_FORMULA) else text


def unguarded(cell: str) -> str:
    if wrapped := _AS_TEXT.fullmatch(cell):
        return wrapped[1]
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA, 1) else cell


def read_id(cell: str) -> str:
    """The ValueError says what the cell is."""
    for pattern, cause in _NO_IDS.items():
        if pattern.fullmatch(cell):
            raise ValueError(cause)
    return unguarded(cell)

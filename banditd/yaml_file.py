"""A YAML file as JSON values, each with its line, and the way back.

YAML's own guesses make false of `no`, 7 of `007` and 750 of `12:30`, and text of `1e-3`. Here the
reader is told what each place wants, and the guesses are used only to spot what is ambiguous.
"""

import json
import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from enum import Enum, auto
from typing import Any

import yaml

MOST_BYTES = 32 * 2**20
MOST_REPEATED = 500_000  # the values that aliases may add
DEEPEST = 40

Place = tuple[str | int, ...]

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_JSON = re.compile(r"-?(0|[1-9]\d{0,999})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Wanted(Enum):
    TEXT = auto()
    TEXT_OR_NULL = auto()
    TRUTH = auto()
    NUMBER = auto()  # or else text, for the schema to judge
    JSON = auto()


class Mistake(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Document:
    """Raises `Mistake`."""

    def __init__(self, data: bytes, wanted: Callable[[Place], Wanted]) -> None:
        self._wanted, self._lines = wanted, dict[Place, int]()
        try:
            self._values_left, self._characters_left = _survey(data) + MOST_REPEATED, MOST_BYTES
            root = yaml.compose(data, _Loader)
        except yaml.reader.ReaderError as error:
            line = data.count(b"\n", 0, error.position) + 1
            raise Mistake(line, f"{error.reason}; save the file as UTF-8 text") from None
        except yaml.MarkedYAMLError as error:
            raise _not_yaml(error, data) from None
        self.value = self._value(root, ()) if root else None

    def line(self, place: Iterable[str | int]) -> int:
        """Parts that the file does not have are passed over."""
        known: Place = ()
        for part in place:
            if (*known, part) in self._lines:
                known = (*known, part)
        return self._lines.get(known, 1)

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, _line(node))
        self._count(node, len(place))
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, k)) for k, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node, self._wanted(place))
        fields = {}
        for name, (key, value) in self._pairs(node, len(place)).items():
            self._lines[*place, name] = _line(key)
            fields[name] = self._value(value, (*place, name))
        return fields

    def _pairs(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """With those that `<<` merges in. Every key is text."""
        if not isinstance(node, yaml.MappingNode):
            raise Mistake(_line(node), "<< takes a mapping, as in <<: *shared")
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self._count(key, depth)
            if not isinstance(key, yaml.ScalarNode):
                raise Mistake(_line(key), "a key must be text; quote text that starts with { or [")
            if key.value in own:
                first = _line(own[key.value][0])
                raise Mistake(_line(key), f"{key.value:.64} is also on line {first}; give it once")
            own[key.value] = key, value
        if "<<" not in own or _kind(own["<<"][0]) != "merge":
            return own
        _, sources = own.pop("<<")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for source in sources.value if isinstance(sources, yaml.SequenceNode) else [sources]:
            self._count(source, depth)
            merged = self._pairs(source, depth + 1) | merged
        return merged | own

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values_left -= 1
        self._characters_left -= len(node.value)
        if depth > DEEPEST:
            raise Mistake(_line(node), f"nested over {DEEPEST} deep, or an anchor holds itself")
        if min(self._values_left, self._characters_left) < 0:
            raise Mistake(_line(node), "aliases repeat this too often; split the file")


def _survey(data: bytes) -> int:
    """How many values there are. It refuses a depth that would overflow the composer's stack."""
    depth = values = documents = 0
    for event in yaml.parse(data, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        documents += isinstance(event, yaml.DocumentStartEvent)
        values += isinstance(event, yaml.NodeEvent)
        if depth > DEEPEST:
            raise Mistake(_line(event), f"nested over {DEEPEST} deep; flatten it")
        if documents > 1:
            raise Mistake(_line(event), "a second document starts here; make one list of them")
        if getattr(event, "tag", None):
            raise Mistake(_line(event), "a !tag is not read; for text, use quotes")
    return values


def _scalar(node: yaml.ScalarNode, wanted: Wanted) -> Any:
    text, kind = node.value, _kind(node)
    if node.style:
        return text
    if not text:
        raise Mistake(_line(node), "a value is missing; write null, or quote text with # or ,")
    if wanted is Wanted.TEXT:
        return text
    if kind == "null":
        return None
    if wanted is Wanted.TRUTH:
        return _TRUTHS.get(text.lower(), text)
    if wanted is Wanted.NUMBER and len(text) < 100 and _NUMBER.fullmatch(text):
        number = Decimal(text)
        # 1e5 is whole, but 100.000 may be meant for a hundred thousand.
        is_whole = number == int(number) and ("." not in text or "e" in text.lower())
        return int(number) if is_whole else float(number)
    if wanted is Wanted.JSON and (_JSON.fullmatch(text) or text.lower() in ("true", "false")):
        value = json.loads(text.lower())
        if value in (math.inf, -math.inf):
            raise Mistake(_line(node), f"{text:.64} is too large a number; for text, use quotes")
        return value
    if wanted is Wanted.JSON and kind in ("bool", "int", "float") and ":" not in text:
        other = "true or false" if kind == "bool" else "the number as JSON does"
        raise Mistake(_line(node), f"{text:.64} may be text or not; quote it, or write {other}")
    return text


def _kind(node: yaml.Node) -> str:
    return str(node.tag).rpartition(":")[2]


def _line(part: Any) -> int:
    return int(part.start_mark.line) + 1


def _not_yaml(error: yaml.MarkedYAMLError, data: bytes) -> Mistake:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    message = f"not YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context}, line {error.context_mark.line + 1})"
    if b"\t" in b"".join(data.splitlines()[line - 1 : line]):
        message += "; indent with spaces, not tabs"
    elif "mapping values" in message:
        message += "; check the indent, and quote text that has ': ' in it"
    return Mistake(line, message)


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # a list stands in from its key


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    # A block that ends in blank lines would take in any that come after it.
    if not text.replace("\n", "").isprintable() or text == "\n" or text.endswith("\n\n"):
        style = '"'
    elif "\n" in text:
        style = "|"
    elif _NUMBER.fullmatch(text) or _JSON.fullmatch(text) or text.lower() in _TRUTHS:
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def dumped(value: object) -> bytes:
    """In the order given, and with no line folded, so that a small change is a small difference."""
    text: str = yaml.dump(
        value, None, _Dumper, sort_keys=False, allow_unicode=True, width=MOST_BYTES
    )
    return text.encode()

"""The `context` setting, which declares the features. It imports nothing that is slow."""

import unicodedata
from collections.abc import Mapping
from typing import Any

MOST_FEATURES, MOST_COLUMNS, MOST_ARMS, LONGEST_NAME = 64, 256, 100, 64
POLICIES = ("auto", "thompson", "random")


def declared(features: Mapping[str, Any]) -> dict[str, Any]:
    """As they are stored. Raises ValueError.

    >>> declared({"country": {"type": "category"}, "query": {"size": 16, "type": "vector"}})
    {'country': 'category', 'query': {'type': 'vector', 'size': 16}}
    """
    if len(features) > MOST_FEATURES:
        raise ValueError(f"at most {MOST_FEATURES} features fit, and this has {len(features)}")
    stored = {_name(name): _kind(name, kind) for name, kind in features.items()}
    if (columns := sum(map(size_of, stored.values()))) > MOST_COLUMNS:
        raise ValueError(
            f"at most {MOST_COLUMNS} columns fit, and these features take {columns}; "
            "use shorter vectors"
        )
    return stored


def size_of(kind: Any) -> int:
    return 1 if isinstance(kind, str) else int(kind["size"])


def extended(old: Mapping[str, Any] | None, given: Mapping[str, Any] | None) -> Any:
    """With new features at the end, since a stored context is known by the order of its values."""
    if old is None and given:
        raise ValueError(
            "context: this experiment was created with none, so its decisions have none to learn "
            "from; create a new experiment"
        )
    if old is None:
        return None
    if given is None:
        raise ValueError("context: features cannot be removed; leave them out of the chooses")
    for name in old.keys() & given.keys():
        if old[name] != given[name]:
            raise ValueError(f"context: '{name}' cannot change its type; add one of another name")
    return {**old, **given}


def _name(name: str) -> str:
    if not 0 < len(name) <= LONGEST_NAME or "Cc" in map(unicodedata.category, name):
        raise ValueError(
            f"a feature's name has 1 to {LONGEST_NAME} characters, none of them a control character"
        )
    return name


def _kind(name: str, kind: Any) -> Any:
    match kind:
        case "category" | "number":
            return kind
        case {"type": "category" | "number" as plain, **rest} if not rest:
            return plain
        case {"type": "vector", "size": size, **rest} if type(size) is int and not rest:
            if size >= 1:
                return {"type": "vector", "size": size}
    raise ValueError(
        f'\'{name}\' must be "category", "number", or {{"type": "vector", "size": 16}} '
        "with your vectors' size"
    )

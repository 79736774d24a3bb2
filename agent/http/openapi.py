"""The OpenAPI schema, adjusted so that the types generated from it fit what the agent takes."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from fastapi import FastAPI

Schema = dict[str, Any]

# Rules between fields, which pydantic checks in code and so leaves out of the schema. In each
# rule a request gives all the fields of exactly one option.
ONE_OF: dict[str, list[list[tuple[str, ...]]]] = {
    "Observe": [
        [("decision_id",), ("experiment", "unit")],
        [("reward",), ("cancel",)],
    ],
}


def install(api: FastAPI) -> None:
    generate = api.openapi
    api.openapi = cache(lambda: _adjusted(generate()))  # type: ignore[method-assign]


def _adjusted(document: Schema) -> Schema:
    models = document["components"]["schemas"]
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    sent: set[str] = set()
    waiting = set(_references([operation.get("requestBody") for operation in operations]))
    while waiting:
        sent |= waiting
        waiting = set(_references([models[name] for name in waiting])) - sent
    for name in sent:
        _move_defaults(models[name])
    for name, rules in ONE_OF.items():
        models[name]["allOf"] = [_one_of(models[name]["properties"], rule) for rule in rules]
    return document


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield node["$ref"].rpartition("/")[2]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)


def _move_defaults(model: Schema) -> None:
    """openapi-typescript takes a field with a `default` to be always present, as in an answer."""
    for name, field in model.get("properties", {}).items():
        if "default" in field and name not in model.get("required", ()):
            field["x-default"] = field.pop("default")
            shown = json.dumps(field["x-default"])
            field["description"] = f"{field.get('description', '')} Default: `{shown}`.".lstrip()
            field.setdefault("examples", [field["x-default"]])  # for the sample request in /docs


def _one_of(fields: Schema, options: list[tuple[str, ...]]) -> Schema:
    """Each option restates its fields' types: generators ignore a `required` that stands alone.

    The other options' fields are not typed as null, since openapi-fetch then refuses a null.
    """
    return {
        "oneOf": [
            {
                "type": "object",
                "properties": {name: _given(fields[name]) for name in option},
                "required": list(option),
            }
            for option in options
        ]
    }


def _given(field: Schema) -> Schema:
    """A flag that is false, like any other field that is null, counts as left out."""
    if field.get("type") == "boolean":
        return {"type": "boolean", "const": True}
    return {"anyOf": [kind for kind in field["anyOf"] if kind != {"type": "null"}]}

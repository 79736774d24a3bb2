"""Declaring features, and giving their values."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema

from agent.model.context.declaration import LONGEST_NAME, MOST_COLUMNS, MOST_FEATURES, declared

_VECTOR = {
    "type": "object",
    "properties": {
        "type": {"const": "vector"},
        "size": {"type": "integer", "minimum": 1, "maximum": MOST_COLUMNS},
    },
    "required": ["type", "size"],
    "additionalProperties": False,
}
_PLAIN = {"enum": ["category", "number"]}
_NAMED = {**_VECTOR, "properties": {"type": _PLAIN}, "required": ["type"]}
Features = Annotated[
    dict[str, Any],
    AfterValidator(declared),
    WithJsonSchema(
        {
            "type": "object",
            "propertyNames": {"minLength": 1, "maxLength": LONGEST_NAME},
            "additionalProperties": {"anyOf": [_PLAIN, _NAMED, _VECTOR]},
            "maxProperties": MOST_FEATURES,
        }
    ),
]
Context = Annotated[
    dict[str, Any] | None, Field(description="A value for any of the experiment's features.")
]

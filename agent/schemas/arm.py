"""An arm, as its owner describes it."""

import json
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from agent.model import settings as model
from agent.schemas.fields import Moment, Strict

MAX_PAYLOAD_BYTES = 8 * 1024
_UNPRINTABLE = {"Cc", "Cf", "Co", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"  # Persian words and many emoji need them


def printable(name: str) -> str:
    for character in name:
        if unicodedata.category(character) in _UNPRINTABLE and character not in _JOINERS:
            raise ValueError(f"must be printable; remove U+{ord(character):04X}")
    return name


def _small(payload: Any) -> Any:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    if len(text.encode()) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"must be at most {MAX_PAYLOAD_BYTES} bytes of JSON; store a reference")
    return payload


def named(arm: object) -> object:
    """A bare name stands for an arm with nothing else set."""
    if not isinstance(arm, str | dict | Arm):
        raise ValueError('must be a name in quotes, or an object with a "name"')
    return {"name": arm} if isinstance(arm, str) else arm


class Prior(Strict):
    alpha: float = Field(ge=1e-3, le=1e12)
    beta: float = Field(ge=1e-3, le=1e12)


class Imported(Strict):
    successes: int = Field(ge=0, le=10**12)
    failures: int = Field(ge=0, le=10**12)


class Arm(Strict):
    name: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(printable)]
    prior: Prior | None = None
    imported: Imported | None = None
    payload: Annotated[Any, AfterValidator(_small)] = None
    active: Annotated[bool | None, AfterValidator(lambda active: active is not False)] = True
    expires_at: Moment | None = Field(default=None, description="When it is to be removed.")

    def given(self) -> dict[str, Any]:
        """The fields that the request names, as the model has them."""
        fields = {field: getattr(self, field) for field in self.model_fields_set - {"removed"}}
        if self.prior:
            fields["prior"] = model.Prior(self.prior.alpha, self.prior.beta)
        if self.imported:
            fields["imported"] = model.Imported(self.imported.successes, self.imported.failures)
        return fields


class ArmChange(Arm):
    removed: bool | None = Field(default=None, description="Remove the arm, and all its counts.")

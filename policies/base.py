"""What every policy is: frozen parameters, and a rule from evidence to probabilities."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from policies.arrays import Floats, Ints
from policies.belief import Belief
from policies.evidence.counts import Evidence
from policies.randomness import Rng


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Policy(Frozen):
    """A rule for choosing an arm. A subclass narrows `name` to a Literal with a default."""

    name: str

    number: ClassVar[int]
    """Its place in listings, and its part of a replay's seed. It never changes."""
    randomised: ClassVar[bool]
    warm_start: ClassVar[bool] = False
    """Whether an experiment issues every arm once first, unless it says otherwise."""
    report_name: ClassVar[str | None] = None
    """What reports call it at its default parameters, if not `name`. Accepted as a name too."""
    counts_pending: ClassVar[bool] = False
    """Whether it reads `awaited`, so that decisions change its choice before their rewards do."""
    slow: ClassVar[bool] = False
    """Whether one choice can take long enough that a server should make it in a thread."""

    @abstractmethod
    def probabilities(self, evidence: Evidence) -> Floats:
        """The chance that each arm is chosen next, shaped [..., K]."""

    def draw(self, evidence: Evidence, rng: Rng) -> Ints:
        """The index of the next arm, shaped [...]."""
        return self.draw_from(self.probabilities(evidence), rng)

    def draw_from(self, probabilities: Floats, rng: Rng) -> Ints:
        if not self.randomised:
            return np.asarray(probabilities.argmax(axis=-1))
        cumulative = probabilities.cumsum(axis=-1)
        # Scaled by the total, so that rounding cannot land on an arm of probability 0.
        point = rng.uniform(probabilities.shape[:-1])[..., None] * cumulative[..., -1:]
        return np.asarray((cumulative <= point).sum(axis=-1))

    def belief(self, evidence: Evidence) -> Belief:
        """What it takes each arm's mean reward to be, with any prior that it learns."""
        return evidence.belief

    def check_arms(self, arms: int, fractional: bool) -> None:
        """Raise ValueError if it cannot serve this many arms, or evidence in fractions."""

    def reads_issued(self, evidence: Evidence) -> bool:
        """Whether the next choice depends on `issued`, and so on the choices just before it."""
        return False

    @property
    def label(self) -> str:
        """The name for reports, with any parameters that differ from their defaults."""
        changed = self.model_dump(exclude={"name"}, exclude_defaults=True)
        if not changed:
            return self.report_name or self.name
        return f"{self.name}:" + ",".join(f"{key}={value}" for key, value in changed.items())

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        """Describe the object as the API has it: named, and with defaults filled in on output."""
        reference = handler(core_schema)
        schema = handler.resolve_ref_schema(reference)
        # The rest of the docstring is for readers of the code.
        schema["description"] = (cls.__doc__ or "").partition("\n")[0]
        name = schema["properties"]["name"]
        name.pop("default", None)
        if handler.mode == "serialization":
            schema["required"] = list(schema["properties"])
        else:
            schema["required"] = sorted({"name", *schema.get("required", ())})
            if cls.report_name and "const" in name:
                name["enum"] = [name.pop("const"), cls.report_name]
        return reference


def certainly(arm: Ints, arms: int) -> Floats:
    """The probabilities of a choice that is already made: 1 for that arm, 0 for the rest."""
    return np.asarray(np.arange(arms) == arm[..., None], dtype=np.float64)

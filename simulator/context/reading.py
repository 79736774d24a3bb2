"""Which columns are the context, and an account of how each was read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from policies.context.inputs import Feature
from simulator.context.columns import Column
from simulator.inputs.spreadsheet import shown

TYPES = ("category", "number", "skip")
# As in the agent, so that what is played here can be served there.
MAX_FEATURES, MAX_WIDTH, MAX_ARMS = 64, 256, 100
NAMES_LISTED = 20


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named as context, and the types that they gave to any."""

    names: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, names: Sequence[str] | None, types: Sequence[str] | None) -> "Wanted":
        stated: dict[str, str] = {}
        for text in types or ():
            name, _, kind = text.rpartition("=")
            if not name or kind not in TYPES:
                forms = ", ".join(f"COLUMN={each}" for each in TYPES)
                raise ValueError(f"--type takes one of {forms}, not {shown(text)}")
            if stated.setdefault(name, kind) != kind:
                raise ValueError(f"--type gives {shown(name)} two types")
        return cls(tuple(dict.fromkeys(names or ())), stated)


@dataclass(frozen=True)
class Reading:
    features: dict[str, str]  # each column's type
    skipped: dict[str, str]  # and why

    def lines(self) -> list[str]:
        groups = {
            heading: [name for name, each in self.features.items() if each == kind]
            for kind, heading in (
                ("number", "Numbers"),
                ("category", "Categories"),
                ("vector", "Vectors"),
            )
        }
        groups["Skipped"] = [f"{name} ({why})" for name, why in self.skipped.items()]
        return [f"{heading}: {listed(names)}" for heading, names in groups.items() if names]


def settle(
    columns: Sequence[Column], types: Mapping[str, str], chosen: bool, warn: Callable[[str], None]
) -> tuple[list[Column], Reading]:
    """The columns to use. Unless they were `chosen`, ids and the like are skipped."""
    kept, skipped = [], {}
    for column in columns:
        stated = types.get(column.name)
        if stated == "skip":
            skipped[column.name] = "as asked"
        elif not (stated or chosen) and (why := column.useless()):
            skipped[column.name] = why
        else:
            column.settle(stated)
            kept.append(column)
            if column.warning:
                warn(column.warning)
    if not any(column.present for column in kept):
        why = "".join(f". {line}" for line in Reading({}, skipped).lines())
        raise ValueError(f"no column is left that gives any context{why}")
    return kept, Reading({column.name: column.feature.type for column in kept}, skipped)


def check_size(features: Sequence[Feature]) -> None:
    width = sum(feature.size for feature in features)
    if len(features) > MAX_FEATURES or width > MAX_WIDTH:
        raise ValueError(
            f"the context has {len(features):,} features and {width:,} columns, and the limits "
            f"are {MAX_FEATURES} and {MAX_WIDTH}; name fewer with --context"
        )


def listed(names: Sequence[str]) -> str:
    more = len(names) - NAMES_LISTED
    return ", ".join(names[:NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")

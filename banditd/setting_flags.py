"""The flags that `create` and `update` share. A setting's flag is made from its declaration."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import Parameter, Signature, signature
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from agent.model.settings import RECORDS, Setting

Command = Callable[..., None]

# In one table, 80 columns would cut the longer names short.
arm_option = partial(typer.Option, rich_help_panel="Arms")

Arms = Annotated[
    list[str] | None, arm_option("--arm", metavar="NAME", help="An arm to add. Repeatable.")
]
Priors = Annotated[
    list[str] | None,
    arm_option("--prior", metavar="ARM=ALPHA,BETA", help="An arm's Beta prior. Repeatable."),
]
Payloads = Annotated[
    list[str] | None,
    arm_option("--payload", metavar="ARM=JSON", help="Returned with the arm. Repeatable."),
]
Imported = Annotated[
    list[str] | None,
    arm_option(
        "--imported", metavar="ARM=SUCCESSES,FAILURES", help="Counts from another tool. Repeatable."
    ),
]
Expiries = Annotated[
    list[str] | None,
    arm_option(
        "--expires-at",
        metavar="ARM=TIME",
        help="Remove the arm then, as in 2030-01-31T18:00:00Z. Repeatable.",
    ),
]
Pause = Annotated[
    list[str] | None,
    arm_option("--pause", metavar="ARM", help="Stop serving an arm. Repeatable."),
]
Tags = Annotated[
    list[str] | None,
    typer.Option(
        "--tag", metavar="TAG", help="A label to add. Repeatable.", rich_help_panel=RECORDS
    ),
]
Policy = Annotated[
    str | None,
    typer.Option(
        "--policy",
        metavar="POLICY",
        help="As in ucb1, or epsilon_greedy:epsilon=0.2.",
        rich_help_panel="Steering",
    ),
]
Body = Annotated[
    str | None,
    typer.Option(
        "--body",
        metavar="JSON|@FILE",
        help="The request's JSON, or @FILE, or @- for standard input. Other flags override it.",
    ),
]


def for_settings(settings: Iterable[Setting]) -> Callable[[Command], Command]:
    """Give a command a flag for each setting, after `--policy`. Its `**settings` receives them."""

    def decorate(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        at = [each.name for each in own].index("policy") + 1
        parameters = [*own[:at], *map(_flag, filter(has_flag, settings)), *own[at:]]
        command.__signature__ = Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def has_flag(setting: Setting) -> bool:
    """A choice of one needs none, and a setting with a structure has flags of its own."""
    kind = _value_type(setting)
    if get_origin(kind) is Literal:
        return len(get_args(kind)) > 1
    return kind in (bool, int, float, str)


def _flag(setting: Setting) -> Parameter:
    kind, name, metavar = _value_type(setting), setting.name.replace("_", "-"), setting.placeholder
    flag, panel = f"--{name}", None if setting.fixed else setting.group
    if kind is bool:
        flag, panel = f"--{name}/--no-{name}", "Switches"
    elif get_origin(kind) is Literal:
        kind, metavar = str, "|".join(get_args(kind))  # the agent checks it, as it does limits
    option = typer.Option(flag, metavar=metavar, help=setting.meaning, rich_help_panel=panel)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return Parameter(
        setting.name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation
    )


def _value_type(setting: Setting) -> Any:
    """Its type, less the None that leaves it unset."""
    if get_origin(setting.type) not in (Union, UnionType):
        return setting.type
    kinds = [kind for kind in get_args(setting.type) if kind is not NoneType]
    return kinds[0] if len(kinds) == 1 else setting.type

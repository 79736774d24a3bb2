"""Print the command line and the client of whichever banditd is installed, as JSON.

The release's Python runs this file too, so it imports nothing from the tests.
"""

import dataclasses
import enum
import inspect
import json
import typing

import typer

import banditd_client
from banditd.main import app


def commands():
    root = typer.main.get_command(app)
    found = {"banditd": root} | {f"banditd {name}": each for name, each in root.commands.items()}
    return {name: _command(command) for name, command in found.items()}


def _command(command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option"]
    return {f"argument {n}": _option(each) for n, each in enumerate(arguments, 1)} | {
        flag: _option(each) for each in options for flag in each.opts + each.secondary_opts
    }


def _option(option):
    kind = option.type_descriptor.annotation
    if typing.get_origin(kind) is list:
        (kind,) = typing.get_args(kind)
    choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
    if isinstance(kind, enum.EnumType):
        choices = [choice.value for choice in kind]
    return {
        "required": option.required,
        "type": "str" if choices else kind.__name__,
        "default": None if option.default is None else str(option.default),
        "variable": option.envvar,
        "repeats": option.multiple or option.nargs == -1 or None,
        "choices": list(choices) or None,
        "minimum": option.min,
        "maximum": option.max,
    }


def client():
    described = {}
    for name in banditd_client.__all__:
        public = getattr(banditd_client, name)
        if typing.is_typeddict(public):
            described |= _keys(name, public)
        elif inspect.isclass(public):
            described |= _class(name, public)
        else:
            described[name] = {}
    return described


def _keys(name, hint):
    """The keys of a typed dict, and of those inside it."""
    if not typing.is_typeddict(hint):
        return {k: v for inner in typing.get_args(hint) for k, v in _keys(name, inner).items()}
    described = {name: {}}
    for key, inner in typing.get_type_hints(hint).items():
        described[name][key] = {"always": key in hint.__required_keys__}
        described |= _keys(f"{name}[{key}]", inner)
    return described


def _class(name, public):
    members = {f"is a {base.__name__}": {} for base in public.__mro__ if base.__name__[0] != "_"}
    if dataclasses.is_dataclass(public):
        members |= {field.name: {} for field in dataclasses.fields(public)}
    described = {name: members}
    for member, method in inspect.getmembers(public, inspect.isfunction):
        if member[0] != "_" or member in ("__init__", "__enter__", "__aenter__"):
            members[member] = {"awaited": inspect.iscoroutinefunction(method)}
            described[f"{name}.{member}()"] = _parameters(method)
    return described


def _parameters(method):
    described = {}
    for place, each in enumerate(list(inspect.signature(method).parameters.values())[1:], 1):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
        described[stars or each.name] = {
            "required": each.default is each.empty and not stars,
            "default": None if each.default is each.empty else repr(each.default),
            "position": place if each.kind <= each.POSITIONAL_OR_KEYWORD else None,
            "by name": each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) or None,
        }
    return described


if __name__ == "__main__":
    print(json.dumps({"commands": commands(), "client": client()}))

"""Two changes to how typer parses and describes a command."""

import json
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer would show a flag's type, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if as_json:  # a program that asked for one object gets it for a wrong call too
                print(json.dumps({"error": error.format_message()}))
            raise

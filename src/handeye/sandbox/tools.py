"""An app's tools, bound to one world."""

import inspect
from collections.abc import Callable
from typing import Any

from handeye.sandbox.app import APPS
from handeye.sandbox.world import World
from handeye.tools.functions import Tool


def tools_of(app: str, world: World) -> list[Tool]:
    return [_bound(function, read_only, world) for function, read_only in APPS[app].tools]


def _bound(function: Callable[..., Any], read_only: bool, world: World) -> Tool:
    async def call(**arguments: Any) -> Any:
        return function(world, **arguments)

    signature = inspect.signature(function, eval_str=True)
    call.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    call.__name__, call.__doc__ = function.__name__, function.__doc__
    tool = Tool(call, read_only=read_only)
    tool.spec = tool.spec.model_copy(update={"disposable": True})
    return tool

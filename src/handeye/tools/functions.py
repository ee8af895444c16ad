"""Typed Python functions as tools."""

import asyncio
import contextvars
import inspect
import runpy
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, NewType, overload

from PIL import Image
from pydantic import JsonValue, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_json

from handeye.core.actions import ACTION_TYPES
from handeye.core.base import explain
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.images import as_shown
from handeye.core.protocols import Effect
from handeye.core.situation import ToolSpec

TIMEOUT_SECONDS = 120

# A parameter of this type gets the run's workspace, and the model does not see it.
Workspace = NewType("Workspace", Path)


class Tool:
    """A function that a model may call. Its docstring and annotations are what the model reads."""

    def __init__(self, function: Callable[..., Any], *, read_only: bool = False, timeout: float = TIMEOUT_SECONDS):
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or name in ACTION_TYPES:
            raise SetupError(f"A tool needs a name of its own, which {name or function!r} is not.")
        self._function = function
        self._timeout = timeout
        try:
            signature = inspect.signature(function, eval_str=True)
            self._given = [name for name, each in signature.parameters.items() if each.annotation is Workspace]
            asked = [each for each in signature.parameters.values() if each.name not in self._given]
            self._arguments = _checker(name, signature.replace(parameters=asked))
            schema = self._arguments.json_schema()
        except (NameError, ValueError, PydanticUserError) as error:
            cause = str(error).splitlines()[0]
            raise SetupError(f"The parameters of the tool {name} cannot be described as JSON: {cause}") from None
        description = inspect.getdoc(function) or ""
        self.spec = ToolSpec(name=name, description=description, parameters=schema, read_only=read_only)

    @property
    def takes_workspace(self) -> bool:
        return bool(self._given)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    async def run(self, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        """Whatever goes wrong in the function is an observation for the model, not the end of the run."""
        limit = asyncio.timeout(self._timeout)
        try:
            async with limit:
                given = dict.fromkeys(self._given, workspace)
                call = partial(self._function, **self._checked(arguments), **given)
                # A coroutine that a thread makes is never awaited if this is cancelled meanwhile.
                result = call() if inspect.iscoroutinefunction(self._function) else await in_thread(call)
                if inspect.isawaitable(result):
                    result = await result
            return _effect(result)
        except ActionFailed:
            raise
        except (Exception, SystemExit) as error:
            if limit.expired():
                raise ActionFailed(f"No result after {self._timeout:g} s. It may still take effect.") from None
            raise ActionFailed(f"{type(error).__name__}: {error}") from error

    def _checked(self, arguments: dict[str, JsonValue]) -> dict[str, Any]:
        try:
            return self._arguments.validate_python(arguments)
        except ValidationError as error:
            raise ActionFailed(f"Wrong arguments: {explain(error)}") from None


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(*, read_only: bool = False, timeout: float = TIMEOUT_SECONDS) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a function as a tool. The gate asks before each call, unless it is `read_only`."""
    return Tool(function, **options) if function else lambda function: Tool(function, **options)


def load_tools(path: Path) -> list[Tool]:
    """The functions marked with `@handeye.tool` in a Python file."""
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise SetupError(f"Cannot load tools from {path}: {type(error).__name__}: {error}") from error
    if not (tools := list(dict.fromkeys(value for value in names.values() if isinstance(value, Tool)))):
        raise SetupError(f"{path} has no function marked with @handeye.tool.")
    return tools


def _effect(result: Any) -> Effect:
    if isinstance(result, Effect):
        return result
    if isinstance(result, Image.Image):
        return Effect("[An image.]", images=(as_shown(result),))
    if result is None or isinstance(result, str):
        return Effect(result or "")
    return Effect(to_json(result, serialize_unknown=True, bytes_mode="base64").decode())


def _checker(tool_name: str, signature: inspect.Signature) -> TypeAdapter[dict[str, Any]]:
    """Checks and converts arguments for a function with this signature, without calling it."""
    for parameter in signature.parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise SetupError(f"The tool {tool_name} can take only named parameters, which {parameter} is not.")

    def gather(**arguments: Any) -> dict[str, Any]:
        return arguments

    vars(gather)["__signature__"] = signature
    gather.__annotations__ = {
        name: each.annotation for name, each in signature.parameters.items() if each.annotation is not each.empty
    }
    return TypeAdapter(gather)  # type: ignore[arg-type]  # pydantic takes functions too


async def in_thread(work: Callable[[], Any]) -> Any:
    """As `asyncio.to_thread`, but a call that hangs cannot keep the process alive after Ctrl-C."""
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except StopIteration:  # which no asyncio future can hold
                future.set_exception(RuntimeError("StopIteration"))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(future)

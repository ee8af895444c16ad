"""Typed Python functions as tools."""

import asyncio
import contextlib
import inspect
import runpy
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, overload

from pydantic import JsonValue, PydanticUserError, ValidationError, create_model
from pydantic_core import to_json

from handeye.core.actions import ACTION_TYPES
from handeye.core.base import Frozen, explain
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.situation import ToolSpec

TIMEOUT_SECONDS = 120


class Tool:
    """A function that a model may call. Its docstring and annotations are what the model reads."""

    def __init__(self, function: Callable[..., Any], *, read_only: bool = False, timeout: float = TIMEOUT_SECONDS):
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or name in ACTION_TYPES:
            raise SetupError(f"A tool needs a name of its own, which {name or function!r} is not.")
        self._function = function
        self._timeout = timeout
        try:
            parameters = inspect.signature(function, eval_str=True).parameters.values()
            fields: dict[str, Any] = {parameter.name: _field(name, parameter) for parameter in parameters}
            self._arguments = create_model(name, __base__=Frozen, **fields)
            schema = self._arguments.model_json_schema()
        except (NameError, PydanticUserError) as error:
            raise SetupError(f"The parameters of the tool {name} cannot be described as JSON: {error}") from None
        description = inspect.getdoc(function) or ""
        self.spec = ToolSpec(name=name, description=description, parameters=schema, read_only=read_only)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    async def run(self, arguments: dict[str, JsonValue]) -> str:
        """Whatever goes wrong in the function is an observation for the model, not the end of the run."""
        try:
            checked = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            raise ActionFailed(f"Wrong arguments: {explain(error)}") from None
        limit = asyncio.timeout(self._timeout)
        try:
            async with limit:
                result = await _in_thread(lambda: self._function(**checked))
                if inspect.isawaitable(result):
                    result = await result
        except (Exception, SystemExit) as error:
            if limit.expired():
                raise ActionFailed(f"No result after {self._timeout:g} s. It may still take effect.") from None
            raise ActionFailed(f"{type(error).__name__}: {error}") from error
        if result is None or isinstance(result, str):
            return result or ""
        return to_json(result, serialize_unknown=True, bytes_mode="base64").decode()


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
    except Exception as error:
        raise SetupError(f"Cannot load tools from {path}: {type(error).__name__}: {error}") from error
    if not (tools := [value for value in names.values() if isinstance(value, Tool)]):
        raise SetupError(f"{path} has no function marked with @handeye.tool.")
    return tools


def _field(tool_name: str, parameter: inspect.Parameter) -> tuple[Any, Any]:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise SetupError(f"The tool {tool_name} can take only named parameters, which {parameter} is not.")
    annotation = JsonValue if parameter.annotation is parameter.empty else parameter.annotation
    return annotation, ... if parameter.default is parameter.empty else parameter.default


async def _in_thread(work: Callable[[], Any]) -> Any:
    """As `asyncio.to_thread`, but a call that hangs cannot keep the process alive after Ctrl-C."""
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            with contextlib.suppress(RuntimeError):  # the loop may be gone by now
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)

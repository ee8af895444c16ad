"""A suite's functions and commands. Values reach them as arguments and variables, never inside a command's text."""

import asyncio
import inspect
import os
import re
import runpy
import sys
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from handeye.agent.secrets import MIN_LENGTH, Vault
from handeye.core.errors import DeviceError, SetupError
from handeye.core.wording import quoted
from handeye.devices import reaper
from handeye.devices.environment import is_sensitive
from handeye.devices.powershell import powershell
from handeye.tools.functions import in_thread

SECONDS = 300
MAX_OUTPUT = 2000
_FUNCTION = re.compile(r"([^\s;|&]+\.py):(\w+)")

Provider = Callable[[], Awaitable[Any]]


@dataclass(frozen=True)
class Exit:
    """How a command ended."""

    status: int
    output: str
    errors: str

    def __str__(self) -> str:
        return f"exit status {self.status}. {self.errors or self.output}".strip()


class Hooks:
    """A hook is `FILE.py:FUNCTION`, or else a command. Both are found from the suite's folder."""

    def __init__(self, hooks: Iterable[str], folder: Path) -> None:
        self.folder = folder
        self.modules: dict[Path, dict[str, Any]] = {}
        named = {hook: match for hook in hooks if (match := _FUNCTION.fullmatch(hook.strip()))}
        self._functions = {hook: self._function(folder / match[1], match[2]) for hook, match in named.items()}

    async def run(self, hook: str, values: Mapping[str, Any], provided: Mapping[str, Provider]) -> Any:
        """What a function returns, or a command's `Exit`. Of `provided`, only what a function names is made."""
        limit, hide = asyncio.timeout(SECONDS), _vault_of(values).scrub
        try:
            async with limit:
                if function := self._functions.get(hook):
                    result = await _call(function, values, provided)
                    return hide(result) if isinstance(result, str) else result
                ended = await self._command(hook, values, provided)
                return replace(ended, output=hide(ended.output), errors=hide(ended.errors))
        except (DeviceError, SetupError):
            raise
        except (Exception, SystemExit) as error:
            cause = f"It did not end within {SECONDS} s." if limit.expired() else f"{type(error).__name__}: {error}"
            raise DeviceError(f"{quoted(hook)} broke. {hide(cause)}") from error

    def _function(self, path: Path, name: str) -> Callable[..., Any]:
        try:
            if path not in self.modules:
                sys.path += {str(path.parent)}.difference(sys.path)  # so that it can import what lies beside it
                self.modules[path] = runpy.run_path(str(path))
        except (Exception, SystemExit) as error:
            raise SetupError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
        if not callable(function := self.modules[path].get(name)):
            raise SetupError(f"{path} has no function {name}.")
        return function  # type: ignore[no-any-return]

    async def _command(self, command: str, values: Mapping[str, Any], provided: Mapping[str, Provider]) -> Exit:
        """What it leaves running, such as an app that it started, stays. If it is cut short, that ends too."""
        known = {name: await provided[name]() for name in ("answer", "workspace") if name in provided}
        mark = os.urandom(8).hex()
        with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            answer.write(known.pop("answer", "").encode(errors="replace"))
            answer.seek(0)
            variables = {f"TASK_{name.upper()}": str(value) for name, value in {**values, **known}.items()}
            environment = os.environ | variables | {reaper.MARK: mark}
            _check_names(command, values, environment)
            # Not cmd, which reads a variable's content as part of the command.
            shell = powershell(command, variables="TASK_*") if sys.platform == "win32" else ["sh", "-c", command]
            process = await asyncio.create_subprocess_exec(
                *shell, stdin=answer, stdout=out, stderr=errors, env=environment, cwd=self.folder
            )
            try:
                return Exit(await process.wait(), _tail(out), _tail(errors))
            finally:
                if process.returncode is None:
                    reaper.end_marked(mark)


async def _call(function: Callable[..., Any], values: Mapping[str, Any], provided: Mapping[str, Provider]) -> Any:
    arguments: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments |= values
        elif name in provided or name in values:
            arguments[name] = await provided[name]() if name in provided else values[name]
        elif parameter.default is parameter.empty:
            raise SetupError(
                f"{function.__name__} takes {name}, but there are only: {', '.join([*values, *provided])}."
            )
    result = await in_thread(lambda: function(**arguments))
    return await result if inspect.isawaitable(result) else result


def _check_names(command: str, values: Collection[str], environment: Collection[str]) -> None:
    """A command that does not get the value it was written for would fail every episode, or delete the wrong thing."""
    for name in (name for name in re.findall(r"(?<![$%{])\{(\w+)\}", command) if name in values):
        raise SetupError(f'Nothing is filled into the command {quoted(command)}. Write "$TASK_{name.upper()}".')
    for name in re.findall(r"\$(?:env:|\{(?=\w+\}))?(TASK_\w+)", command):
        if name not in environment and f"{name}=" not in command:
            known = ", ".join(each for each in environment if each.startswith("TASK_"))
            raise SetupError(
                f"{quoted(command)} uses {name}, which is not set. It gets {known}, and any answer on standard input."
            )


def _vault_of(values: Mapping[str, Any]) -> Vault:
    """What hooks say ends up in records, and a failed sign-in may repeat its password."""
    secret = (str(value) for name, value in values.items() if is_sensitive(name) or "pin" in name.lower().split("_"))
    return Vault(hidden=[value for value in secret if len(value) >= MIN_LENGTH])


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - MAX_OUTPUT, 0))
    return file.read().decode(errors="replace").strip()

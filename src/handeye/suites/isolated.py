"""Runs a suite's own code in a Python environment of its own, because its packages conflict with ours."""

import asyncio
import contextlib
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import platformdirs
from filelock import AsyncFileLock

from handeye.core.errors import DeviceError, SetupError, VerifierError, missing_extra
from handeye.core.files import write_whole
from handeye.core.locks import needing_locks
from handeye.devices import reaper
from handeye.devices.environment import APART, child_environment

FOREIGN = Path(__file__).with_name("foreign")
PYTHON = "3.11"  # which the suites' pinned packages have builds for
CALL_SECONDS = 1800  # a set-up may download and install
LAST_WORDS = 1500  # characters
_EXECUTABLE = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"


@dataclass(frozen=True)
class Isolated:
    suite: str  # as it was named to `handeye eval`
    source: Path  # a copy of its repository; if that has a .venv, nothing is installed
    side: str  # the module in `foreign` that calls the suite's code
    installs: Sequence[Sequence[str]]  # arguments of `uv pip install`, which runs in `source`

    @property
    def folder(self) -> Path:
        """For the environment, and whatever the suite's code keeps."""
        name = hashlib.sha256(repr((str(self.source), self.installs)).encode()).hexdigest()[:12]
        return platformdirs.user_cache_path("handeye", appauthor=False) / "environments" / f"{self.side}-{name}"

    @property
    def python(self) -> Path:
        own = self.source / ".venv" / _EXECUTABLE
        return own if own.exists() else self.folder / "venv" / _EXECUTABLE

    def catalog(self) -> Any:
        """What the suite's code said of its tasks when it was prepared."""
        if not (path := self.folder / "catalog.json").exists():
            raise SetupError(f"The packages of this suite are not here yet. Run: handeye eval {self.suite} --prepare")
        return json.loads(path.read_bytes())

    async def prepare(self) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        with needing_locks(self.folder):
            lock = await AsyncFileLock(self.folder / "lock").acquire()
        async with lock:
            if self.python.is_relative_to(self.folder) and not (self.folder / "catalog.json").exists():
                await self._uv("venv", "--clear", "--no-project", "--python", PYTHON, str(self.folder / "venv"))
                for arguments in self.installs:
                    await self._uv("pip", "install", "--python", str(self.python), *arguments)
            try:
                async with contextlib.aclosing(Bridge(self)) as bridge:
                    write_whole(self.folder / "catalog.json", json.dumps(await bridge.call("catalog")))
            except DeviceError as error:
                raise SetupError(f"The code of {self.suite} does not run with {self.python}. {error}") from None
        return f"Its code runs with {self.python}"

    async def _uv(self, *arguments: str) -> None:
        if not find_spec("uv"):
            raise missing_extra(f"Preparing {self.suite}", "suites")
        command = [sys.executable, "-P", "-m", "uv", "--quiet", *arguments]
        done = await asyncio.to_thread(subprocess.run, command, cwd=self.source, capture_output=True)
        if done.returncode:
            raise SetupError(f"The packages of {self.suite} could not be installed: {_tail(done.stderr)}")


class Bridge:
    """One process, started by the first call. It gets none of our keys, and ends when this one does."""

    def __init__(self, isolated: Isolated) -> None:
        self._isolated = isolated
        self._process: asyncio.subprocess.Process | None = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - see aclose

    async def call(self, function: str, **arguments: Any) -> Any:
        """A function of the side's module, with JSON values. Raises `DeviceError` for whatever goes wrong."""
        return await self._call(function, arguments, DeviceError)

    async def score(self, **arguments: Any) -> Any:
        """The side's `score`. Raises `VerifierError`, unless it was a connection that failed."""
        return await self._call("score", arguments, VerifierError)

    async def aclose(self) -> None:
        await self._end()
        self._log.close()

    async def _call(self, function: str, arguments: dict[str, Any], fault: type[DeviceError]) -> Any:
        line = b""
        try:
            self._process = process = self._process or await self._start()
            assert process.stdin and process.stdout
            if process.returncode is None:
                process.stdin.write(json.dumps([function, arguments]).encode() + b"\n")
                async with asyncio.timeout(CALL_SECONDS):
                    line = await process.stdout.readline()
        except OSError as error:
            cause = f"no answer in {CALL_SECONDS} s" if isinstance(error, TimeoutError) else error
            raise DeviceError(f"The suite's own {function} failed: {cause}") from None
        finally:
            if not line:
                await self._end()  # or a late reply would pass for that of the next call
        if not line:
            self._log.seek(0)
            raise fault(f"The suite's own code ended during {function}. It wrote: {_tail(self._log.read())}")
        if "error" in (reply := json.loads(line)):
            fault = DeviceError if reply["is_outside"] else fault
            raise fault(f"The suite's own {function} failed: {reply['error'][:LAST_WORDS]}")
        return reply["result"]

    async def _end(self) -> None:
        if self._process and self._process.returncode is None:
            reaper.end_family(self._process.pid)
            await self._process.wait()

    async def _start(self) -> asyncio.subprocess.Process:
        isolated = self._isolated
        # A fixed hash seed, as tasks draw their parameters from sets.
        variables = child_environment() | {"PYTHONPATH": str(isolated.source), "PYTHONHASHSEED": "0"}
        return await asyncio.create_subprocess_exec(
            *(isolated.python, FOREIGN / "serve.py", isolated.side),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=isolated.source,
            env=variables,
            limit=2**24,
            start_new_session=True,  # after Ctrl-C it must still tear its task down
            creationflags=APART,
        )


def _tail(output: bytes) -> str:
    return output.decode(errors="replace").strip()[-LAST_WORDS:]

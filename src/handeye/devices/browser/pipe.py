"""DevTools over a pipe, with no driver in between. Not for Windows, which cannot hand a child more descriptors."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any, Self

from handeye.core.errors import DeviceError, SetupError
from handeye.devices.environment import child_environment

MAX_MESSAGE = 100_000_000  # bytes
_AS_3_AND_4 = 'exec "$@" 3<&0 4>&1 </dev/null >&2'  # where Chromium expects the pipe's ends


class Pipe:
    """A browser of its own, which ends when the pipe closes: with this process, however that happens."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._ids = itertools.count(1)

    @classmethod
    async def launch(cls, command: Sequence[str]) -> Self:
        with tempfile.TemporaryFile() as log:
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _AS_3_AND_4, "sh", *command, "--remote-debugging-pipe"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=child_environment(),
                start_new_session=True,
                limit=MAX_MESSAGE,
            )
            pipe = cls(process)
            try:
                await pipe.send("Browser.getVersion", {})
            except BaseException as error:
                await pipe.close()
                if not isinstance(error, DeviceError):
                    raise
                log.seek(0)
                said = log.read(1000).decode(errors="replace").strip()
                raise SetupError(f"The browser did not start: {said or error}") from None
        return pipe

    async def send(self, method: str, params: dict[str, Any], session: str | None = None) -> Any:
        """To the page of that session, or to the browser. One call at a time."""
        assert self._process.stdin and self._process.stdout
        call = {"id": next(self._ids), "method": method, "params": params} | ({"sessionId": session} if session else {})
        self._process.stdin.write(json.dumps(call).encode() + b"\0")
        while True:
            try:
                message = json.loads((await self._process.stdout.readuntil(b"\0"))[:-1])
            except asyncio.IncompleteReadError:
                raise DeviceError("it ended") from None
            if message.get("method") == "Inspector.targetCrashed":  # which leaves the call unanswered
                raise DeviceError("a page crashed")
            if message.get("id") == call["id"]:
                if "error" in message:
                    raise DeviceError(message["error"]["message"])
                return message["result"]

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        if sys.platform != "win32" and self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        await self._process.wait()

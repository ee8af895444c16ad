"""Getting a screen's tree from `uiautomator`, which is slow, often fails, and serves one caller at a time."""

import asyncio
import contextlib
import secrets
import time
from dataclasses import dataclass

from handeye.core.errors import DeviceError
from handeye.devices.android.adb import Adb
from handeye.devices.android.locks import Locks
from handeye.devices.android.screen import Sight
from handeye.devices.android.tree import Tree

WAIT_SECONDS = 5.0
DUMP_SECONDS = 30


@dataclass(frozen=True)
class _Dump:
    sight: Sight
    task: asyncio.Task[Tree | None]


class Dumps:
    """A dump is waited for only so long, and not at all in a window where the last one kept us waiting in vain."""

    def __init__(self, adb: Adb, locks: Locks, display: int) -> None:
        self._adb, self._locks, self._display = adb, locks, display
        self._last: _Dump | None = None
        self._is_current = self._was_late = False

    async def tree(self, sight: Sight) -> Tree | None:
        if sight.state.obstacle or not sight.state.window:
            return None
        last, deadline = self._last, time.monotonic() + WAIT_SECONDS
        if last and self._was_late and last.sight.state.window == sight.state.window and not _result(last.task):
            deadline = 0
        # Stopping one would leave it running on the phone, in the way of the next.
        if last and not await _ends_by(last.task, deadline):
            return None
        if last and self._is_current and sight.is_like(last.sight) and _result(last.task):
            return _result(last.task)
        self._last, self._is_current = _Dump(sight, task := asyncio.create_task(self._dump(sight))), True
        self._was_late = not await _ends_by(task, deadline)
        return _result(task)

    def forget(self) -> None:
        """After an input, which may change a tree without changing a pixel."""
        self._is_current = False

    async def close(self) -> None:
        if self._last:
            self._last.task.cancel()
            await asyncio.wait([self._last.task])

    async def _dump(self, sight: Sight) -> Tree | None:
        path = f"/data/local/tmp/handeye-{secrets.token_hex(4)}.xml"  # a failed dump leaves an old file as it was
        option = "--windows" if self._display else ""
        command = f"(trap '' HUP PIPE; uiautomator dump {option} {path} >/dev/null 2>&1; cat {path}; rm -f {path})"
        with contextlib.suppress(ValueError, DeviceError):  # a broken phone shows in the next picture
            async with self._locks.turn("uiautomator"):
                return Tree((await self._adb.read(command, DUMP_SECONDS)).text, self._display, sight.state.size)
        return None


def _result(task: asyncio.Task[Tree | None]) -> Tree | None:
    return task.result() if task.done() else None


async def _ends_by(task: asyncio.Task[Tree | None], deadline: float) -> bool:
    await asyncio.wait([task], timeout=max(deadline - time.monotonic(), 0))
    return task.done()

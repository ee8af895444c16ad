"""What runs on one phone must not use at once, across all processes of this user."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from urllib.parse import quote

import filelock

from handeye.core.errors import DeviceError
from handeye.core.files import data_folder
from handeye.core.locks import acquire

TURN_SECONDS = 120


class Locks:
    def __init__(self, serial: str) -> None:
        self._folder = data_folder() / "phones" / quote(serial, safe="")
        self._folder.mkdir(parents=True, exist_ok=True)
        self._held: dict[str, filelock.BaseFileLock] = {}

    def take(self, name: str) -> bool:
        """Keep it until `close`. Returns False if another run has it."""
        if name not in self._held:
            lock = filelock.FileLock(self._folder / f"{name}.lock", thread_local=False)
            with contextlib.suppress(filelock.Timeout):
                acquire(lock)
                self._held[name] = lock
        return name in self._held

    @contextlib.asynccontextmanager
    async def turn(self, name: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(TURN_SECONDS):
                while not self.take(name):
                    await asyncio.sleep(0.02)
        except TimeoutError:
            raise DeviceError(f"Another run has kept the phone's {name} for {TURN_SECONDS} s.") from None
        try:
            yield
        finally:
            self._held.pop(name).release()

    def close(self) -> None:
        while self._held:
            self._held.popitem()[1].release()

"""Files coming from pages. They stay within the run's workspace."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from playwright.async_api import Download, Error

from handeye.core.wording import quoted
from handeye.devices.browser.process import reason
from handeye.devices.transfers import candidate_names


class Downloads:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._running: dict[Path, asyncio.Task[None]] = {}
        self._new: list[asyncio.Task[None]] = []

    def start(self, download: Download, workspace: Path) -> None:
        candidates = (workspace / name for name in candidate_names(download.suggested_filename))
        path = next(path for path in candidates if not (path in self._running or path.is_symlink() or path.exists()))
        self._running[path] = asyncio.create_task(self._save(download, path))
        self._new.append(self._running[path])

    async def wait_for_new(self, seconds: float) -> None:
        """Wait for the downloads that have not been waited for before."""
        new, self._new = self._new, []
        if new:
            await asyncio.wait(new, timeout=max(seconds, 0))

    async def wait(self, seconds: float) -> list[str]:
        """Wait for the downloads under way, and name those that are still not over."""
        if self._running:
            await asyncio.wait(self._running.values(), timeout=max(seconds, 0))
        return [path.name for path in self._running]

    async def _save(self, download: Download, path: Path) -> None:
        try:
            await download.save_as(path)
            self._notify(f"Downloaded {quoted(path.name)} ({path.stat().st_size:,} bytes) to the workspace.")
        except Error as error:
            path.unlink(missing_ok=True)  # a part of it would pass for the whole
            self._notify(f"The download of {quoted(path.name)} failed: {reason(error)}")
        finally:
            del self._running[path]

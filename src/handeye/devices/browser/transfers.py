"""Files coming from pages and going to them. Both stay within the run's workspace."""

import asyncio
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from playwright.async_api import Download, Error

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted
from handeye.devices.browser.process import reason

MAX_NAME_BYTES = 200
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(suggested: str) -> str:
    """A plain, visible file name on any system."""
    printable = "".join(character for character in suggested if character.isprintable())
    name = re.sub(r'[<>:"/\\|?*]', "_", printable).strip(". ").lstrip("-") or "download"
    if len(name.encode()) > MAX_NAME_BYTES:
        suffix = Path(name).suffix[:10]
        name = name.encode()[: MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    return f"_{name}" if _RESERVED_ON_WINDOWS.match(name) else name


def uploadable(workspace: Path, names: Sequence[str]) -> list[Path]:
    paths = []
    for name in names:
        try:
            path = (workspace / name).resolve()
            allowed = path.is_relative_to(workspace.resolve()) and path.is_file()
        except (OSError, ValueError, RuntimeError):
            allowed = False
        if not allowed:
            files = (file.relative_to(workspace).as_posix() for file in workspace.rglob("*") if file.is_file())
            present = ", ".join(map(quoted, itertools.islice(files, 30))) or "nothing"
            raise ActionFailed(f"{quoted(name)} is not a file in the workspace, which holds: {present}.")
        paths.append(path)
    return paths


class Downloads:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._running: dict[Path, asyncio.Task[None]] = {}
        self._new: list[asyncio.Task[None]] = []

    def start(self, download: Download, workspace: Path) -> None:
        name = Path(safe_name(download.suggested_filename))
        numbered = (workspace / f"{name.stem} ({number}){name.suffix}" for number in itertools.count(2))
        candidates = itertools.chain([workspace / name], numbered)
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
            self._notify(f"The download of {quoted(path.name)} failed: {reason(error)}")
        finally:
            del self._running[path]

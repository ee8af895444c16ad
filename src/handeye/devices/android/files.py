"""Files between the phone's shared storage and the run's workspace. Nothing is overwritten on either side."""

import posixpath
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from pydantic import JsonValue

from handeye.core.errors import ActionFailed
from handeye.core.files import drafts_in
from handeye.core.protocols import Effect
from handeye.core.situation import ToolSpec
from handeye.core.wording import quoted
from handeye.devices.android.adb import Adb
from handeye.devices.transfers import candidate_names

STORAGE = "/sdcard"
DOWNLOADS = f"{STORAGE}/Download"
MAX_LISTED = 100


class PathTool:
    """A tool that takes one path on the phone."""

    def __init__(self, name: str, description: str, run: Callable[[str], Awaitable[str]], *, read_only: bool) -> None:
        parameters: dict[str, JsonValue] = {
            "type": "object",
            "properties": {"path": {"type": "string"}},
            "required": ["path"],
        }
        self.spec = ToolSpec(name=name, description=description, parameters=parameters, read_only=read_only)
        self._run = run

    async def run(self, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        if not isinstance(path := arguments.get("path"), str) or len(arguments) > 1:
            raise ActionFailed('Wrong arguments: give just "path", as text.')
        return Effect(await self._run(path))


async def listing(adb: Adb, folder: str) -> str:
    result = await adb.read(f"ls -1pt {shlex.quote(_in_storage(folder) + '/')}")
    if result.status:
        raise ActionFailed(f"There is no folder {quoted(folder)} on the phone.")
    names = result.text.splitlines()
    more = f" and {len(names) - MAX_LISTED} older ones" if len(names) > MAX_LISTED else ""
    return ", ".join(map(quoted, names[:MAX_LISTED])) + more or "The folder is empty."


async def pull(adb: Adb, path: str, workspace: Path) -> Path:
    source = _in_storage(path)
    if (await adb.read(f"test -f {shlex.quote(source)}")).status:
        raise ActionFailed(f"There is no file {quoted(path)} on the phone.")
    with drafts_in(workspace) as drafts:
        draft = drafts.absolute() / "file"
        await adb.copy("pull", source, str(draft))
        paths = (workspace / name for name in candidate_names(posixpath.basename(source)))
        return draft.rename(next(each for each in paths if not (each.is_symlink() or each.exists())))


async def push(adb: Adb, file: Path) -> str:
    for name in candidate_names(file.name):
        if (await adb.read(f"test -e {shlex.quote(path := f'{DOWNLOADS}/{name}')}")).status:
            break
    await adb.copy("push", str(file.absolute()), path)
    # Pickers and galleries show only what the media store has been told of.
    await adb.read(f"am broadcast -a android.intent.action.MEDIA_SCANNER_SCAN_FILE -d file://{quote(path)}")
    return path


def _in_storage(path: str) -> str:
    whole = posixpath.normpath(posixpath.join(STORAGE, path.replace("/storage/emulated/0", STORAGE, 1)))
    if not (path.isprintable() and PurePosixPath(whole).is_relative_to(STORAGE)):
        raise ActionFailed(f"{quoted(path)} is not in the phone's shared storage, {STORAGE}.")
    return whole

"""Real bash on a copy of a world's files. It is confined or it does not run, and no process outlives a command."""

import asyncio
import contextlib
import os
import stat
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from handeye.core.actions import Shell
from handeye.core.errors import ActionFailed, SetupError
from handeye.devices.none import NoScreen
from handeye.devices.shell import WithShell
from handeye.sandbox.records import File, Folder
from handeye.sandbox.world import World

DESCRIPTION = (
    "bash with the usual Linux tools, in the home folder that the Files app shows. There is no network and no input "
    "to read. Files persist; the current folder, variables and processes do not."
)
MAX_SECONDS = 20
MAX_FILES = 2000  # and folders
MAX_PATH = 500  # characters
MAX_BYTES = 20_000_000  # of all files together
LEEWAY = 5  # a running command is stopped when it has this many times the files or bytes
WATCH_SECONDS = 0.05
_PRELUDE = f"ulimit -c 0 -f {MAX_BYTES // 1024} -v 1000000 -u 256 -t {MAX_SECONDS} || exit; HOME=$PWD"

_obstacle: list[str] = []  # why commands cannot be confined here, or "", once that has been tried


async def obstacle() -> str:
    if not _obstacle:
        with tempfile.TemporaryDirectory() as folder:
            try:
                await WithShell(NoScreen(), confined=True).begin(Path(folder))
                _obstacle.append("")
            except SetupError as error:
                _obstacle.append(str(error))
    return _obstacle[0]


async def require() -> None:
    if why := await obstacle():
        raise SetupError(why)


async def run(world: World, action: Shell) -> str:
    home, shell = Path(tempfile.mkdtemp()), WithShell(NoScreen(), confined=True)
    try:
        await shell.begin(home)
        _write(world, home)
        try:
            limited = Shell(command=f"{_PRELUDE}\n{action.command}", timeout=min(action.timeout, MAX_SECONDS))
            return await _watched(shell, limited, home)
        finally:
            home.chmod(0o700)
            await shell.perform(Shell(command="chmod -R u+rwX ."))  # or what was made unreadable would seem deleted
            _keep(world, *_read(home))
    finally:
        await shell.close()
        subprocess.run(["rm", "-rf", home], check=False)  # shutil.rmtree fails on a very deep tree


async def _watched(shell: WithShell, action: Shell, home: Path) -> str:
    running = asyncio.create_task(shell.perform(action))
    try:
        while not (await asyncio.wait([running], timeout=WATCH_SECONDS))[0]:
            if _overflows(home):
                raise ActionFailed("The command was stopped, because the disk was full.")
        return running.result().output
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


def _overflows(home: Path) -> bool:
    folders, room, entries = [str(home)], LEEWAY * MAX_BYTES, LEEWAY * MAX_FILES
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as found:  # the command may have removed it
            for entry in found:
                room, entries = room - entry.stat(follow_symlinks=False).st_size, entries - 1
                if room < 0 or entries < 0:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return False


def _write(world: World, home: Path) -> None:
    rows: list[Folder | File] = [*world[Folder], *world[File]]
    for row in rows:
        # Apps take file names from what an agent types, so a name may be anything.
        path = home / row.path
        try:
            if "\0" in row.path or not path.resolve().is_relative_to(home.resolve()):
                raise OSError(0, "it lies outside the home folder")
            (path if isinstance(row, Folder) else path.parent).mkdir(parents=True, exist_ok=True)
            if isinstance(row, File):
                path.write_bytes(row.data)
                path.chmod(0o755 if row.data.startswith(b"#!") else 0o644)
        except OSError as error:
            raise ActionFailed(f"The shell cannot start, because of the file {row.path!r}: {error.strerror}") from None
    for path in [home, *home.rglob("*")]:
        os.utime(path, (world.variant.start.timestamp(),) * 2)


def _read(home: Path) -> tuple[dict[str, bytes], set[str]]:
    """The files, and the folders with none in them. No link is followed: it could point anywhere on this machine."""
    if sys.platform == "win32":
        raise AssertionError("no command is confined there")
    files: dict[str, bytes] = {}
    bare: set[str] = set()
    room, entries = MAX_BYTES, 0
    for folder, folders, names, handle in os.fwalk(home):
        count = len(files)
        for name in [*folders, *names]:
            path, status = _relative(Path(folder, name), home), os.lstat(name, dir_fd=handle)
            is_file = stat.S_ISREG(status.st_mode)
            room, entries = room - status.st_size * is_file, entries + 1
            if room < 0 or entries > MAX_FILES or len(path) > MAX_PATH:
                raise ActionFailed(
                    f"Nothing was kept: the disk holds {MAX_FILES:,} files and {MAX_BYTES:,} bytes, "
                    f"and a path has at most {MAX_PATH} characters."
                )
            if is_file:
                with open(name, "rb", opener=partial(_open_plain, handle)) as file:
                    files[path] = file.read(status.st_size)
        if len(files) == count:
            bare.add(_relative(Path(folder), home))
    return files, bare - {"."}


def _relative(path: Path, home: Path) -> str:
    return path.relative_to(home).as_posix().encode(errors="replace").decode()


def _open_plain(folder: int, name: str, flags: int) -> int:
    if sys.platform == "win32":
        raise AssertionError("no command is confined there")
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)


def _keep(world: World, files: dict[str, bytes], bare: set[str]) -> None:
    """A file that was only moved or renamed keeps its record, as it does in an app."""
    new = sorted(files.keys() - {file.path for file in world[File]})
    for file in world[File]:
        if file.path in files:
            if files[file.path] != file.data:
                world.update(file, data=files[file.path])
        elif moved := next((path for path in new if files[path] == file.data), None):
            new.remove(moved)
            world.update(file, path=moved)
        else:
            world.remove(file)
    for path in new:
        world.add(File(path=path, data=files[path]))
    for folder in world[Folder]:
        if folder.path not in bare:
            world.remove(folder)
    for path in sorted(bare - {folder.path for folder in world[Folder]}):
        world.add(Folder(path=path))

"""Real bash on a copy of a world's files. It is confined or it does not run, and no process outlives a command."""

import os
import tempfile
from pathlib import Path

from handeye.core.actions import Shell
from handeye.core.errors import ActionFailed, SetupError
from handeye.devices.none import NoScreen
from handeye.devices.shell import WithShell
from handeye.sandbox.records import File
from handeye.sandbox.world import World

DESCRIPTION = (
    "bash with the usual Linux tools, in the home folder that the Files app shows. There is no network and no input "
    "to read. Files persist; the current folder, variables and processes do not."
)
MAX_SECONDS = 20
MAX_FILES = 2000
MAX_BYTES = 20_000_000  # of all files together
_LIMITS = f"ulimit -f {MAX_BYTES // 1024} -v 1000000 -u 256 -t {MAX_SECONDS}"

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
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        _write(world, home)
        shell = WithShell(NoScreen(), confined=True)
        await shell.begin(home)
        try:
            limited = Shell(command=f"{_LIMITS}; {action.command}", timeout=min(action.timeout, MAX_SECONDS))
            return (await shell.perform(limited)).output
        finally:
            await shell.close()
            _read_back(world, home)


def _write(world: World, home: Path) -> None:
    for file in world[File]:
        # Apps take file names from what an agent types, so a name may be anything.
        path = (home / file.path).resolve() if "\0" not in file.path else home
        try:
            if not path.is_relative_to(home.resolve()):
                raise OSError(0, "it lies outside the home folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            os.utime(path, (world.variant.start.timestamp(),) * 2)
        except OSError as error:
            raise ActionFailed(f"The shell cannot start, because of the file {file.path!r}: {error.strerror}") from None


def _read_back(world: World, home: Path) -> None:
    """Only plain files come back: a link could point anywhere on this machine."""
    found: dict[str, bytes] = {}
    room = MAX_BYTES
    for folder, _, names in os.walk(home):
        for path in (Path(folder, name) for name in names):
            if path.is_symlink() or not path.is_file():
                continue
            room -= path.stat().st_size
            if room < 0 or len(found) == MAX_FILES:
                raise ActionFailed(f"Nothing was kept: the disk holds {MAX_FILES:,} files and {MAX_BYTES:,} bytes.")
            path.chmod(0o600)
            found[path.relative_to(home).as_posix().encode(errors="replace").decode()] = path.read_bytes()
    for file in world[File]:
        if file.path not in found:
            world.remove(file)
        elif (data := found.pop(file.path)) != file.data:
            world.update(file, data=data)
    for name, data in sorted(found.items()):
        world.add(File(path=name, data=data))

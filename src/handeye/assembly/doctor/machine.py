"""The installed packages, and the confined shell."""

import platform
import shlex
import socket
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from handeye.assembly.doctor.findings import Fault, Finding
from handeye.core.actions import Shell
from handeye.core.installation import install_command
from handeye.devices.none import NoScreen
from handeye.devices.shell import WithShell


async def prove_install() -> str:
    if unmet := _unmet(""):
        raise Fault(f"Missing or of the wrong version: {', '.join(unmet)}. Run: {install_command()}")
    return f"handeye {metadata.version('handeye')}, Python {platform.python_version()}, {platform.platform(terse=True)}"


def extras() -> Iterator[Finding]:
    names = sorted(set(metadata.metadata("handeye").get_all("Provides-Extra", [])) - {"dev"})
    absent = [name for name in names if _unmet(name) != _unmet("")]
    if present := [name for name in names if name not in absent]:
        yield Finding(part="extras", status="ok", detail=", ".join(present))
    if absent:
        advice = f"To add one, run: {install_command(absent[0])}"
        yield Finding(part="extras", status="note", detail=f"Not installed: {', '.join(absent)}. {advice}")


async def prove_confined_shell() -> str:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        (workspace := Path(folder, "workspace")).mkdir()
        (outside := Path(folder, "outside")).touch()
        command = (
            f"touch made; test -e {shlex.quote(str(outside))} && echo files; "
            f"(: </dev/tcp/127.0.0.1/{server.getsockname()[1]}) 2>/dev/null && echo network; true"
        )
        shell = WithShell(NoScreen("none"), confined=True)
        try:
            await shell.begin(workspace)
            reached = (await shell.perform(Shell(command=command))).output.split()
        finally:
            await shell.close()
        if not (workspace / "made").exists():
            raise Fault("A command could not write to its workspace. Check that bubblewrap may bind folders here.")
    if reached:
        raise Fault(f"A command reached this machine's {' and '.join(reached)}. Reinstall bubblewrap before using it.")
    return "A command wrote to its workspace, and reached neither a file outside it nor a port of this machine."


def _unmet(extra: str) -> list[str]:
    """The requirements of handeye with this extra that the installed packages do not meet."""
    every = map(Requirement, metadata.requires("handeye") or ())
    wanted = (each for each in every if not each.marker or each.marker.evaluate({"extra": extra}))
    return [f"{each.name}{each.specifier}" for each in wanted if not _is_met(each)]


def _is_met(requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False

"""A shell on this machine, added to a device."""

import asyncio
import contextlib
import os
import platform
import secrets
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Protocol, runtime_checkable

from handeye.core.actions import Action, Shell
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Device, Effect
from handeye.devices import reaper
from handeye.devices.environment import APART, child_environment
from handeye.devices.powershell import powershell
from handeye.devices.transcript import Transcript, outcome

TEMPORARY_BYTES = 500_000_000  # for a confined command's /tmp and /dev/shm each, which are held in memory
DRAIN_SECONDS = 0.05  # after the shell exits, for output still on its way; a child may hold the pipe for ever
_SYSTEM_PATHS = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts")


@runtime_checkable
class ShowsPrograms(Protocol):
    """A device on which the programs that a command starts are to appear, rather than on the user's own screen."""

    environment: dict[str, str]  # theirs, once the device has begun


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.transcript = Transcript()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        self.transcript.add(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


class WithShell:
    """`device`, which also takes `shell` actions. Confined, they reach only the workspace and no network."""

    def __init__(self, device: Device, *, confined: bool = False) -> None:
        self._device = device
        self._confined = confined
        self._workspace = Path()
        self._mark = secrets.token_hex(8)
        self._cleanup = contextlib.ExitStack()
        shell = "PowerShell" if sys.platform == "win32" else "bash"
        reach = "can see only that folder and has no network" if confined else "runs with the user's own rights"
        description = (
            f"{shell} on the user's {platform.system()} machine. Each command starts afresh in the workspace folder "
            f"and {reach}. Files persist; the current folder and variables do not. There is no input to read."
        )
        extra = {
            "actions": (*device.info.actions, "shell"),
            "shell": description,
            "shell_confined": confined,
            "disposable": device.info.disposable and confined,  # this machine is real, whatever the screen is
        }
        self.info = device.info.model_copy(update=extra)

    async def begin(self, workspace: Path) -> None:
        self._workspace = workspace
        if self._confined:
            if not shutil.which("bwrap"):
                raise SetupError("A confined shell needs bubblewrap (Linux only): apt install bubblewrap")
            status, output = await self._run("true", timeout=30)
            if status != 0:
                raise SetupError(f"bubblewrap cannot confine a shell on this machine: {output}")
        else:  # bubblewrap sees to this itself
            self._mark = self._cleanup.enter_context(reaper.watching(child_environment()))
        await self._device.begin(workspace)

    async def observe(self) -> Observation:
        return await self._device.observe()

    async def locate(self, action: Action) -> Target | None:
        return None if isinstance(action, Shell) else await self._device.locate(action)

    async def perform(self, action: Action) -> Effect:
        if not isinstance(action, Shell):
            return await self._device.perform(action)
        status, output = await self._run(action.command, action.timeout)
        return Effect(outcome(status, output, action.timeout))

    async def close(self) -> None:
        """End what the commands left running. The device beneath is its owner's to close."""
        self._cleanup.close()
        reaper.end_marked(self._mark)

    async def _run(self, command: str, timeout: float) -> tuple[int | None, str]:
        base = self._device.environment if isinstance(self._device, ShowsPrograms) else child_environment()
        mark = self._mark + secrets.token_hex(8)
        try:
            transport, output = await asyncio.get_running_loop().subprocess_exec(
                _Output,
                *self._arguments(command),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                cwd=self._workspace,
                env=base | {reaper.MARK: mark, "PAGER": "cat", "GIT_PAGER": "cat", "TERM": "dumb"},
                start_new_session=True,
                creationflags=APART,
            )
        except (OSError, ValueError) as error:
            raise ActionFailed(f"The command could not be started: {error}") from None
        self._cleanup.callback(transport.close)
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(output.exited.wait(), timeout)
                await asyncio.wait_for(output.drained.wait(), DRAIN_SECONDS)
            return transport.get_returncode(), output.transcript.text()
        finally:
            if not output.exited.is_set():
                if sys.platform != "win32":
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(transport.get_pid(), signal.SIGKILL)
                reaper.end_marked(mark)
                await output.exited.wait()

    def _arguments(self, command: str) -> list[str]:
        if sys.platform == "win32":
            return powershell(command)
        bash = ["bash", "--noprofile", "--norc", "-c", command]
        if not self._confined:
            return bash
        return [
            *("bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"),
            *(argument for path in _SYSTEM_PATHS for argument in ("--ro-bind-try", path, path)),
            *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
            *("--size", str(TEMPORARY_BYTES), "--tmpfs", "/tmp", "--size", str(TEMPORARY_BYTES), "--tmpfs", "/dev/shm"),
            *("--bind", str(self._workspace), "/workspace", "--chdir", "/workspace"),
            *("--remount-ro", "/dev", "--remount-ro", "/"),  # or they would take files until memory ran out
            *("--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin", "--setenv", "HOME", "/tmp"),
            *("--setenv", "LANG", "C.UTF-8"),
            *bash,
        ]

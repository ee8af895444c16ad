"""A private desktop: Xvfb, a window manager and a session bus.

As a program, it clears one away once its input closes: when handeye is gone.
"""

import asyncio
import contextlib
import secrets
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from handeye.core.errors import DeviceError, SetupError
from handeye.core.geometry import Size
from handeye.devices import reaper
from handeye.devices.environment import child_environment

START_SECONDS = 30
_PACKAGES = {"Xvfb": "xvfb", "openbox": "openbox", "dbus-daemon": "dbus"}
# What would lead an app back to the person's own session.
_SESSION = ("WAYLAND_", "XDG_SESSION_", "XDG_CURRENT_", "SESSION_MANAGER", "AT_SPI_", "DBUS_", "NO_AT_BRIDGE")
_INPUT_METHODS = ("XMODIFIERS", "GTK_IM_MODULE", "QT_IM_MODULE")


class VirtualDesktop:
    """Programs started with `environment` appear on it, have settings of their own, and end with it."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._cleanup = contextlib.ExitStack()
        self._children: list[subprocess.Popen[bytes]] = []
        self.environment: dict[str, str] = {}

    async def start(self) -> None:
        if missing := [package for program, package in _PACKAGES.items() if not shutil.which(program)]:
            raise SetupError(f"A virtual desktop needs more programs: apt install {' '.join(missing)} at-spi2-core")
        folder, mark = Path(tempfile.mkdtemp(prefix="handeye-desktop-")), secrets.token_hex(8)
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        self._cleanup.callback(self._end, mark)
        self.environment = child_environment()
        self._spawn(sys.executable, "-P", "-m", __name__, mark, str(folder))
        self.environment = _private_environment(folder) | {reaper.MARK: mark}

        authority, number = folder / "Xauthority", _unused_display()
        authority.write_bytes(_authority(number, secrets.token_bytes(16)))
        screen = ("-screen", "0", f"{self._size.width}x{self._size.height}x24", "-dpi", "96")
        await self._first_line(
            "Xvfb", f":{number}", "-displayfd", "1", *screen, "-auth", str(authority), "-nolisten", "tcp", "-noreset"
        )
        self.environment |= {"DISPLAY": f":{number}", "XAUTHORITY": str(authority)}
        self.environment["DBUS_SESSION_BUS_ADDRESS"] = await self._first_line(
            "dbus-daemon", "--session", "--nofork", "--print-address", f"--address=unix:path={folder}/bus"
        )
        await self._first_line("openbox", "--sm-disable", "--startup", "echo ready")

    def close(self) -> None:
        self._cleanup.close()

    def _spawn(self, *command: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self.environment, start_new_session=True
        )
        self._children.append(child)
        return child

    async def _first_line(self, *command: str) -> str:
        """Start a server, and wait for the line that it prints when it is ready."""
        output = self._spawn(*command).stdout
        assert output
        with contextlib.suppress(TimeoutError):
            if line := await asyncio.wait_for(asyncio.to_thread(output.readline), START_SECONDS):
                return line.decode().strip()
        raise DeviceError(f"The virtual desktop's {command[0]} did not start.")

    def _end(self, mark: str) -> None:
        _end_all(mark)
        for child in self._children:
            with child:
                child.kill()


def _private_environment(folder: Path) -> dict[str, str]:
    """With the person's own settings, an app would hand its window to the copy that they have open."""
    kept = {
        name: value for name, value in child_environment().items() if not name.startswith(_SESSION + _INPUT_METHODS)
    }
    homes = {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("CONFIG", "CACHE", "DATA", "STATE")}
    places = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "TMPDIR": str(folder)}
    plain = {"XDG_SESSION_TYPE": "x11", "GIO_USE_VFS": "local", "GSETTINGS_BACKEND": "memory", "GTK_USE_PORTAL": "0"}
    return {"LANG": "C.UTF-8"} | kept | homes | places | plain


def _unused_display() -> str:
    """Left to choose, Xvfb in a container would take over the socket of the host's display 0."""
    while Path(f"/tmp/.X11-unix/X{(number := 1000 + secrets.randbelow(58_000))}").exists():
        pass
    return str(number)


def _authority(number: str, cookie: bytes) -> bytes:
    fields = (socket.gethostname().encode(), number.encode(), b"MIT-MAGIC-COOKIE-1", cookie)
    local = struct.pack(">H", 256)
    return local + b"".join(struct.pack(">H", len(field)) + field for field in fields)


def _end_all(mark: str) -> None:
    """Xvfb is asked first, so that it takes its socket away."""
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(psutil.Error):
            if process.info["name"] == "Xvfb" and process.environ().get(reaper.MARK) == mark:
                process.terminate()
                process.wait(2)
    reaper.end_marked(mark)


if __name__ == "__main__":
    sys.stdin.read()
    _end_all(sys.argv[1])
    shutil.rmtree(sys.argv[2], ignore_errors=True)

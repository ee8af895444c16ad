"""adb and adbd, in namespaces with no route out: adbd gives a shell to anyone who can reach it.

The only ways in are two sockets in a private folder, one to the adb server and one from the stand-in commands.
"""

import asyncio
import contextlib
import os
import signal
import socket
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from handeye.devices.android import adb

SERIAL, UNAUTHORIZED = "127.0.0.1:5555", "127.0.0.1:5600"
ADBD = Path(__file__).parents[2] / ".adbd"
COMMANDS = (
    "am",
    "app_process",
    "cmd",
    "dumpsys",
    "getprop",
    "ime",
    "input",
    "screencap",
    "service",
    "settings",
    "uiautomator",
    "wm",
)
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd")
_BOOT = """
phone=127.0.0.1:5555 libraries=$(echo /adbd/usr/lib/*/android)
start_adbd() { LD_LIBRARY_PATH=$libraries /adbd/usr/lib/android-sdk/platform-tools/adbd & adbd=$!; }
plug_in() { until adb connect $phone && adb -s $phone get-state; do adb disconnect; sleep 0.02; done; }
start_adbd
adb server nodaemon &
until [ -S /rig/adb ]; do sleep 0.01; done
"""
# A phone whose owner has not accepted this computer answers everything with a challenge.
_UNAUTHORIZED_PHONE = """
import socket, struct
link, _ = socket.create_server(("127.0.0.1", 5600)).accept()
auth = int.from_bytes(b"AUTH", "little")
while header := link.recv(24, socket.MSG_WAITALL):
    _, kind, _, length, _, _ = struct.unpack("<6I", header)
    link.recv(length, socket.MSG_WAITALL)
    if kind != 3:
        link.sendall(struct.pack("<6I", auth, 1, 0, 20, 0, auth ^ 0xFFFFFFFF) + bytes(20))
"""


@dataclass
class Call:
    arguments: list[str]
    time: float  # when the command started
    classpath: str
    listener: socket.socket | None
    writer: asyncio.StreamWriter

    def print(self, data, error=False):
        data = data if isinstance(data, bytes) else f"{data}\n".encode(errors="surrogateescape")
        self.writer.writelines([struct.pack("ii", 1 + error, len(data)), data])


class Transport:
    """`phone` answers the commands: `await phone.run(call)` gives the exit status."""

    def __init__(self, folder):
        self.folder = folder
        self.phone = None
        self._calls = set()

    @classmethod
    @contextlib.asynccontextmanager
    async def start(cls):
        assert ADBD.is_dir(), "Run: scripts/install-programs tests"
        with tempfile.TemporaryDirectory(prefix="phone") as folder, socket.socket(socket.AF_UNIX) as listener:
            self = cls(Path(folder))
            self._furnish()
            listener.bind(f"{folder}/commands")
            listener.listen(100)
            listener.setblocking(False)
            serving = asyncio.create_task(self._serve(listener))
            self._shell = await asyncio.create_subprocess_exec(
                *self._confined(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # under nohup adbd could not hang up
            )
            try:
                await self.do(f"{_BOOT}plug_in")
                yield self
            finally:
                self._shell.stdin.close()  # all else in its process namespace ends with it
                await self._shell.wait()
                serving.cancel()
                await self.end_calls()

    def in_use(self):
        """A context in which `adb` and `scrcpy` mean this rig's."""
        path = f"{self.folder}/scrcpy{os.pathsep}{os.environ['PATH']}"
        variables = {"ADB_SERVER_SOCKET": f"localfilesystem:{self.folder}/adb", "PATH": path}
        return mock.patch.dict(os.environ, variables | {"ANDROID_SERIAL": "", "SCRCPY_SERVER_PATH": ""})

    def path(self, on_phone):
        return self.folder / on_phone.lstrip("/")

    def install_scrcpy(self, version):
        """Its server file holds just the version."""
        (self.folder / "scrcpy/scrcpy-server").write_text(version)
        (self.folder / "scrcpy/scrcpy").write_text(f"#!/bin/sh\necho 'scrcpy {version} <link>'\n")
        (self.folder / "scrcpy/scrcpy").chmod(0o755)

    async def do(self, script):
        """Run a script beside adb and adbd."""
        self._shell.stdin.write(f"{{ {script}\n}} </dev/null >>/rig/log 2>&1; echo\n".encode())
        assert await asyncio.wait_for(self._shell.stdout.readline(), 30), "the phone's namespace has ended"

    async def unplug(self):
        await self.do("kill -9 $adbd; wait $adbd; adb disconnect")

    async def plug_in(self):
        await self.do("kill -0 $adbd || start_adbd; plug_in")

    @contextlib.asynccontextmanager
    async def unauthorized_phone(self):
        await self.do("python3 /rig/unauthorized.py &")
        connecting = None
        while (await adb.devices()).get(UNAUTHORIZED) != "unauthorized":
            if not connecting or connecting.done():
                connecting = asyncio.create_task(adb.program("connect", UNAUTHORIZED))
            await asyncio.sleep(0.05)
        try:
            yield
        finally:
            await self.do(f"adb disconnect {UNAUTHORIZED}")
            connecting.cancel()

    async def end_calls(self):
        for task in self._calls:
            task.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _furnish(self):
        for name in ("bin", "scrcpy", "sdcard/Download", "data/local/tmp"):
            (self.folder / name).mkdir(parents=True)
        subprocess.run(["cc", Path(__file__).with_name("relay.c"), "-o", self.folder / "relay"], check=True)
        for name in COMMANDS:
            (self.folder / "bin" / name).symlink_to("../relay")
        (self.folder / "unauthorized.py").write_text(_UNAUTHORIZED_PHONE)

    def _confined(self):
        variables = {"PATH": "/rig/bin:/usr/bin:/bin", "HOME": "/tmp", "ADB_SERVER_SOCKET": "localfilesystem:/rig/adb"}
        variables["ADB_EMU"] = "0"  # or adb would also take adbd for an emulator
        return [
            *("bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--clearenv"),
            *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path)),
            *("--ro-bind", "/bin/mksh", "/bin/dash"),  # so that /bin/sh is Android's shell
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", ADBD, "/adbd"),
            *("--bind", self.folder, "/rig", "--bind", self.path("sdcard"), "/sdcard"),
            *("--bind", self.path("data"), "/data", "--chdir", "/"),
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            "bash",
        ]

    async def _serve(self, listener):
        while True:
            link, _ = await asyncio.get_running_loop().sock_accept(listener)
            self._calls.add(task := asyncio.create_task(self._answer(link)))
            task.add_done_callback(self._calls.discard)

    async def _answer(self, link):
        link.settimeout(10)
        _, passed, _, _ = socket.recv_fds(link, 1, 1)
        reader, writer = await asyncio.open_unix_connection(sock=link)
        with contextlib.closing(writer):
            if not (request := await reader.read()):  # it was killed
                return
            time, classpath, *arguments = request.decode(errors="surrogateescape").split("\0")
            listener = socket.socket(fileno=passed[0]) if passed else None
            status = await self.phone.run(Call(arguments, float(time), classpath, listener, writer))
            writer.write(struct.pack("ii", 0, status or 0))

"""One phone behind the adb server: streams to its services, and shells that stay open between commands."""

import asyncio
import contextlib
import os
import secrets
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Self

from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.devices.environment import child_environment

ANSWER_SECONDS = 15
RECONNECT_SECONDS = 10
TRANSFER_SECONDS = 600
MAX_OUTPUT_BYTES = 2**27  # four times a raw 4K screen
_PACKET = struct.Struct("<BI")  # of adb's shell protocol: kind and length
_STDIN, _EXIT = 0, 3
_PACKET_BYTES = 4000  # the most that every adbd takes
_ADVICE = {
    "unauthorized": 'Unlock it and accept "Allow USB debugging".',
    "offline": "Plug it in again, or run adb connect again.",
    "not connected": "Plug it in with USB debugging on, or run `adb connect HOST:PORT`.",
}

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Lost(DeviceError):
    """A stream could not be opened, or ended. What was sent on it may or may not have arrived."""


class Result(NamedTuple):
    status: int
    output: bytes  # with the error output

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


class Session:
    """A shell on the phone that reads its commands from us, so that they appear in no log of adb's."""

    def __init__(self, stream: Stream) -> None:
        self._reader, self._writer = stream

    def send(self, command: str) -> None:
        data = f"{command}\n".encode()
        for start in range(0, len(data), _PACKET_BYTES):
            part = data[start : start + _PACKET_BYTES]
            self._writer.write(_PACKET.pack(_STDIN, len(part)) + part)

    async def receive(self) -> bytes:
        kind, length = _PACKET.unpack(await read(self._reader, _PACKET.size))
        if kind == _EXIT:
            raise Lost("The phone's shell ended.")
        return await read(self._reader, length)

    async def run(self, command: str, take: Callable[[bytes], object]) -> int:
        """Pass the output to `take` as it comes, and give the exit status."""
        mark = secrets.token_hex(12)
        self.send(f"{{ {command}\n}} </dev/null 2>&1; echo {mark}$?{mark}")
        held, longest = b"", 2 * len(mark) + 4
        try:
            while len(parts := (held := held + await self.receive()).split(mark.encode())) < 3 or not parts[2]:
                if len(parts) == 1:
                    take(held[:-longest])
                    held = held[-longest:]
        except asyncio.CancelledError:
            take(held)
            raise
        take(parts[0])
        return int(parts[1])

    @property
    def is_open(self) -> bool:
        return not (self._reader.at_eof() or self._writer.is_closing())

    def close(self) -> None:
        self._writer.close()


class Adb:
    def __init__(self, serial: str) -> None:
        self.serial = serial
        self._idle: list[Session] = []

    @classmethod
    async def connect(cls, serial: str | None) -> Self:
        """The phone with this serial, or else the only one."""
        try:
            states = await devices()
        except Lost:
            await program("start-server")
            states = await devices()
        serial = serial or os.environ.get("ANDROID_SERIAL")
        listing = ", ".join(f"{name} ({state})" for name, state in states.items())
        if not serial and len(states) > 1:
            raise SetupError(f"There are several phones: {listing}. Choose one with --device android:SERIAL.")
        serial = serial or next(iter(states), "")
        if (state := states.get(serial, "not connected")) != "device":
            others = f" adb sees: {listing}." if states and serial not in states else ""
            raise SetupError(_trouble(serial, state) + others)
        return cls(serial)

    async def open(self, service: str) -> Stream:
        return await _ask(f"host:transport:{self.serial}", service)

    async def session(self) -> Session:
        return Session(await self.open("shell,v2,raw:"))

    async def read(self, command: str, seconds: float = ANSWER_SECONDS) -> Result:
        """Run a command that can do no harm twice. It is run again if the connection drops and comes back."""
        try:
            return await self._run(command, seconds)
        except Lost:
            await self.recover()
            return await self._run(command, seconds)

    async def act(self, command: str, seconds: float = ANSWER_SECONDS) -> Result:
        """Run a command at most once."""
        try:
            # To its end even if we hang up, so that no finger stays down.
            return await self._run(f"(trap '' HUP PIPE; {command})", seconds)
        except Lost:
            raise await self.uncertain() from None

    async def uncertain(self) -> ActionFailed:
        """What to tell the model of an action that lost its connection, once the phone is back."""
        await self.recover()
        return ActionFailed("The connection to the phone dropped, so this may or may not have been done. Look first.")

    async def recover(self) -> None:
        self.close()
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            await asyncio.sleep(0.1)  # adb takes a moment to notice
            try:
                state = (await devices()).get(self.serial, "not connected")
            except Lost:
                state = "out of reach, as the adb server has stopped"
            if state == "device":
                return
            if time.monotonic() >= deadline:
                raise DeviceError(_trouble(self.serial, state))

    async def copy(self, verb: str, source: str, destination: str) -> None:
        """`verb` is push or pull."""
        result = await program("-s", self.serial, verb, source, destination, seconds=TRANSFER_SECONDS)
        if result.status:
            raise ActionFailed(f"The file was not copied: {result.text.strip()}")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _run(self, command: str, seconds: float) -> Result:
        if not all(session.is_open for session in self._idle):
            self.close()
        session, output = self._idle.pop() if self._idle else await self.session(), bytearray()

        def take(data: bytes) -> None:
            output.extend(data)
            if len(output) > MAX_OUTPUT_BYTES:
                raise DeviceError(f"The phone {self.serial} keeps sending output.")

        with contextlib.ExitStack() as unless_done:
            unless_done.callback(session.close)
            try:
                status = await asyncio.wait_for(session.run(command, take), seconds)
            except TimeoutError:
                raise DeviceError(f"The phone {self.serial} did not answer in {seconds:g} s.") from None
            unless_done.pop_all()
        self._idle.append(session)
        return Result(status, bytes(output))


async def devices() -> dict[str, str]:
    """The state of each phone, by serial."""
    reader, writer = await _ask("host:devices")
    with contextlib.closing(writer):
        return dict(line.split("\t", 1) for line in (await _message(reader)).splitlines())


async def program(*arguments: str, name: str = "adb", seconds: float = ANSWER_SECONDS) -> Result:
    if not (path := shutil.which(name)):
        raise SetupError("Android needs adb. Install Google's platform-tools, or your system's package named adb.")
    process = await asyncio.create_subprocess_exec(
        path,
        *arguments,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=child_environment(),
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), seconds)
    except TimeoutError:
        raise DeviceError(f"{name} did not finish in {seconds:g} s.") from None
    finally:
        if process.returncode is None:
            process.kill()
    return Result(await process.wait(), output)


async def read(reader: asyncio.StreamReader, length: int) -> bytes:
    try:
        return await reader.readexactly(length)
    except (OSError, EOFError):
        raise Lost("The connection to the phone dropped.") from None


async def _ask(*requests: str) -> Stream:
    with contextlib.ExitStack() as unless_done:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                reader, writer = await _to_server()
                unless_done.callback(writer.close)
                for request in map(str.encode, requests):
                    writer.write(b"%04x%b" % (len(request), request))
                    if await read(reader, 4) != b"OKAY":
                        raise Lost(f"adb says: {await _message(reader)}")
        except OSError as error:
            raise Lost(f"The adb server cannot be reached: {error.strerror or 'it does not answer'}.") from None
        unless_done.pop_all()
    return reader, writer


def _to_server() -> Awaitable[Stream]:
    """Found as the adb program finds it."""
    variable = os.environ.get
    default = f"tcp:{variable('ANDROID_ADB_SERVER_ADDRESS', '')}:{variable('ANDROID_ADB_SERVER_PORT') or 5037}"
    kind, _, address = variable("ADB_SERVER_SOCKET", default).partition(":")
    if sys.platform != "win32" and kind == "localfilesystem":
        return asyncio.open_unix_connection(address, limit=2**20)
    host, _, port = address.rpartition(":")
    if kind != "tcp" or not port.isdecimal():
        raise SetupError("ADB_SERVER_SOCKET must be tcp:PORT, tcp:HOST:PORT or localfilesystem:PATH.")
    return asyncio.open_connection(host.strip("[]") or "127.0.0.1", int(port), limit=2**20)


async def _message(reader: asyncio.StreamReader) -> str:
    return (await read(reader, int(await read(reader, 4), 16))).decode(errors="replace")


def _trouble(serial: str, state: str) -> str:
    return f"The phone {serial}{' ' * bool(serial)}is {state}. {_ADVICE.get(state, '')}".rstrip()

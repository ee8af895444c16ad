"""What the server of an installed scrcpy adds: video, virtual displays, the clipboard and the names of apps."""

import asyncio
import contextlib
import os
import re
import secrets
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
from PIL import Image

from handeye.core.errors import ActionFailed, DeviceError
from handeye.core.geometry import Size
from handeye.devices.android.adb import ANSWER_SECONDS, Adb, Lost, Session, Stream, program, read

NEEDED = "scrcpy 3.2 to 4.x on this computer"
LIST_SECONDS = 60
CLIPBOARD_SECONDS = 2
MAX_CLIPBOARD_BYTES = 2**18 - 14
_OPTIONS = "tunnel_forward=true audio=false power_on=false clipboard_autosync=false send_device_meta=false max_fps=30"
# With no launcher, a run opens apps only through us. With no keyboard, none comes up on the owner's screen.
_ISOLATED = "vd_system_decorations=false display_ime_policy=hide"
_GET_CLIPBOARD, _SET_CLIPBOARD, _CLIPBOARD_TEXT = 8, 9, b"\0"


@dataclass(frozen=True)
class Scrcpy:
    server: Path
    version: str

    @classmethod
    async def find(cls) -> Self | None:
        if not (found := shutil.which("scrcpy")):
            return None
        folder = Path(found).resolve().parent
        places = (folder / "scrcpy-server", folder.parent / "share/scrcpy/scrcpy-server")
        server = os.environ.get("SCRCPY_SERVER_PATH") or next((path for path in places if path.is_file()), None)
        said = (await program("--version", name="scrcpy")).text
        version = re.search(r"scrcpy ((?:3\.[2-9]|4\.)\S*)", said)
        return cls(Path(server), version[1]) if server and version else None

    async def command(self, adb: Adb, options: str) -> str:
        """Copy the server to the phone, where it deletes itself as it starts, and give the command that starts it."""
        jar = f"/data/local/tmp/handeye-{secrets.token_hex(4)}.jar"
        try:
            await adb.copy("push", str(self.server), jar)
        except ActionFailed as error:
            raise DeviceError(f"scrcpy could not start. {error}") from None
        return f"CLASSPATH={jar} app_process / com.genymobile.scrcpy.Server {self.version} {options}; rm -f {jar}"

    async def app_names(self, adb: Adb) -> dict[str, str]:
        """By package. After a long name, that is on the next line."""
        listing = (await adb.act(await self.command(adb, "list_apps=true"), LIST_SECONDS)).text
        return {package: name for name, package in re.findall(r"(?m)^ [*-] (.+?)\s{2,}([\w.]+)$", listing)}


class Mirror:
    """A running server. A new display, if it was asked for one, lasts as long as it does."""

    def __init__(self, scrcpy: Scrcpy, adb: Adb) -> None:
        self.display = 0
        self._scrcpy, self._adb = scrcpy, adb
        self._is_old = scrcpy.version.startswith("3.")
        self._cleanup = contextlib.ExitStack()
        self._log = ""
        self._frame: av.VideoFrame | None = None
        self._picture: Image.Image | None = None  # of that frame, once someone has asked
        self._watching: asyncio.Task[None]
        self._control: Stream

    async def start(self, new_display: Size | None = None, density: int = 0) -> Self:
        number = f"{secrets.randbits(31):08x}"
        options = f"scid={number} {_OPTIONS} send_{'codec' if self._is_old else 'stream'}_meta=false"
        if new_display:
            options += f" new_display={new_display.width}x{new_display.height}/{density} {_ISOLATED}"
        command = await self._scrcpy.command(self._adb, options)
        with self._cleanup:
            session = self._cleanup.enter_context(contextlib.closing(await self._adb.session()))
            session.send(f"{command}; exit")
            running = asyncio.create_task(self._keep_log(session))
            self._cleanup.callback(running.cancel)
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    video, _ = await self._connect(number, running)
                    await read(video, 1)
                    self._control = await self._connect(number, running)
                    self._watching = asyncio.create_task(self._watch(video))
                    self._cleanup.callback(self._watching.cancel)
                    await self._until_ready(new_display, running)
            except (Lost, TimeoutError):
                raise DeviceError(f"scrcpy did not start on the phone: {self._log.strip()[-500:]}") from None
            self._cleanup = self._cleanup.pop_all()
        return self

    @property
    def is_alive(self) -> bool:
        return not self._watching.done()

    def picture(self) -> Image.Image:
        """The same object until the screen changes."""
        if self._picture is None:
            assert self._frame
            self._picture = Image.fromarray(self._frame.to_ndarray(format="rgb24"))
        return self._picture

    async def has_clipboard_text(self) -> bool:
        """Without text, there is no answer at all."""
        reader, writer = self._control
        writer.write(struct.pack(">BB", _GET_CLIPBOARD, 0))
        try:
            await asyncio.wait_for(read(reader, 1), CLIPBOARD_SECONDS)
        except TimeoutError:
            return False
        await read(reader, int.from_bytes(await read(reader, 4)))
        return True

    async def swap_clipboard(self, text: str) -> str:
        """Returns the text that it held."""
        reader, writer = self._control
        data, held = text.encode(), b""
        # An empty clipboard is not answered for, so the change's receipt marks the end.
        writer.write(struct.pack(">BBBQBI", _GET_CLIPBOARD, 0, _SET_CLIPBOARD, 1, 0, len(data)) + data)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                while await read(reader, 1) == _CLIPBOARD_TEXT:
                    held = await read(reader, int.from_bytes(await read(reader, 4)))
                await read(reader, 8)
        except TimeoutError:
            raise DeviceError("The phone's clipboard did not answer.") from None
        return held[:MAX_CLIPBOARD_BYTES].decode(errors="ignore")

    def close(self) -> None:
        self._cleanup.close()

    async def _connect(self, number: str, running: asyncio.Task[None]) -> Stream:
        while not running.done():
            with contextlib.suppress(Lost):  # until it listens
                stream = await self._adb.open(f"localabstract:scrcpy_{number}")
                self._cleanup.callback(stream[1].close)
                return stream
            await asyncio.sleep(0.02)
        raise Lost

    async def _until_ready(self, new_display: Size | None, running: asyncio.Task[None]) -> None:
        while not (self.display if new_display else self._frame):
            if running.done():
                raise Lost
            await asyncio.sleep(0.01)
            if made := re.search(r"New display: .*\(id=(\d+)\)", self._log):
                self.display = int(made[1])
        if new_display and not self._frame:  # an empty display is black, and sends nothing
            self._picture = Image.new("RGB", new_display)

    async def _keep_log(self, session: Session) -> None:
        with contextlib.suppress(Lost):
            while True:
                self._log = self._log[-10_000:] + (await session.receive()).decode(errors="replace")

    async def _watch(self, video: asyncio.StreamReader) -> None:
        decoder, settings = av.VideoCodecContext.create("h264", "r"), b""
        decoder.flags |= av.codec.context.Flags.low_delay
        is_settings = 1 << (63 if self._is_old else 62)
        with contextlib.suppress(Lost, av.FFmpegError):
            while True:
                flags, length = struct.unpack(">QI", await read(video, 12))
                data = await read(video, length)
                if flags & is_settings:
                    settings = data
                    continue
                for frame in await asyncio.to_thread(decoder.decode, av.Packet(settings + data)):
                    self._frame, self._picture = frame, None
                settings = b""

"""Pictures of the main screen from Android's own `screencap`."""

import contextlib
import io
import re
import struct
import time

from PIL import Image

from handeye.devices.android.adb import Adb

_WARNINGS = re.compile(rb"(?:[ -~]+\n)*")
_RAW_HEADER = struct.Struct("<4I")  # width, height, format and colour space
_RAW_MODES = {1: "RGBX", 2: "RGBX", 3: "RGB", 4: "BGR;16", 5: "BGRX"}


class Screencap:
    """Raw pixels cost the connection and PNG costs the phone, so each is tried once and the quicker is kept."""

    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._seconds = {"": 0.0, "-p": 0.0}

    async def picture(self, panel: str) -> Image.Image | str:
        """The picture, or else what the phone said."""
        for option in sorted(self._seconds, key=self._seconds.__getitem__):
            began = time.monotonic()
            result = await self._adb.read(f"screencap {option} {panel and f'-d {panel}'}")
            if picture := decode(result.output):
                self._seconds[option] = self._seconds[option] or time.monotonic() - began
                return picture
        return result.text[:200].strip() or "nothing"


def decode(output: bytes) -> Image.Image | None:
    warnings = _WARNINGS.match(output)
    data = output[warnings.end() if warnings else 0 :]
    with contextlib.suppress(OSError, ValueError, SyntaxError, KeyError, struct.error):
        if data.startswith(b"\x89PNG"):
            return Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGB")
        width, height, kind, _ = _RAW_HEADER.unpack_from(data)
        if 0 < width * height < len(data):
            return Image.frombytes("RGB", (width, height), data[_RAW_HEADER.size :], "raw", _RAW_MODES[kind])
    return None

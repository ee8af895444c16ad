"""Touches and keys, as commands of Android's `input`."""

import asyncio
import math
import re
import shlex
import time
from collections.abc import Sequence

from handeye.core.actions import Drag, Scroll
from handeye.core.errors import ActionFailed, DeviceError
from handeye.core.geometry import Box, Size
from handeye.core.keys import MODIFIERS
from handeye.devices.android.adb import ANSWER_SECONDS, Adb, Result
from handeye.devices.android.tree import Pixel

ANDROID_12, ANDROID_13 = 31, 33
DOUBLE_TAP_SECONDS = 0.4  # taps that are to stay single are at least this far apart
DOUBLE_TAP_PIXELS = 450
PAGE_SHARE = 0.8
SWIPE_SHARE = 0.8  # of an area; the system's own gestures start at the edges
MIN_SWIPE_SHARE = 0.03  # of the screen's width; less would be a tap
_WHOLE_PHONE = ("home", "recents", "power", "camera", "volume_up", "volume_down", "meta", "alt")
_CODES = {
    **{name: name.upper() for name in ("back", "home", "power", "camera", "clear", "volume_up", "volume_down")},
    **{name: name.upper() for name in ("enter", "tab", "escape", "space", "insert", "menu", "forward")},
    **{name: name.upper() for name in (*"abcdefghijklmnopqrstuvwxyz0123456789", *(f"f{n}" for n in range(1, 13)))},
    **{name: f"{name.upper()}_LEFT" for name in MODIFIERS},
    **{name: f"DPAD_{name.upper()}" for name in ("left", "right", "up", "down")},
    **{"recents": "APP_SWITCH", "backspace": "DEL", "delete": "FORWARD_DEL", "capslock": "CAPS_LOCK"},
    **{"end": "MOVE_END", "pageup": "PAGE_UP", "pagedown": "PAGE_DOWN"},
    **{",": "COMMA", ".": "PERIOD", "-": "MINUS", "=": "EQUALS", "+": "PLUS", "/": "SLASH", ";": "SEMICOLON"},
    **{"[": "LEFT_BRACKET", "]": "RIGHT_BRACKET", "\\": "BACKSLASH", "'": "APOSTROPHE", "`": "GRAVE"},
    **{"@": "AT", "*": "STAR", "#": "POUND"},
}


class Hands:
    def __init__(self, adb: Adb, display: int, sdk: int) -> None:
        self._adb, self._display, self._sdk = adb, display, sdk
        self._input = f"input -d {display}"
        self._tapped: tuple[Pixel, float] = (0, 0), 0

    async def tap(self, at: Pixel, count: int = 1) -> None:
        where, when = self._tapped
        if math.dist(where, at) < DOUBLE_TAP_PIXELS:
            await asyncio.sleep(when + DOUBLE_TAP_SECONDS - time.monotonic())
        # Side by side, because `input` can take longer to start than a double tap may last.
        taps = [f"{self._input} tap {at[0]} {at[1]}"] * count
        await self._send(" & sleep 0.1; ".join(taps) + " && wait")
        self._tapped = at, time.monotonic()

    async def hold(self, at: Pixel, seconds: float) -> None:
        await self._stroke("swipe", at, at, seconds)

    async def drag(self, start: Pixel, end: Pixel, action: Drag) -> None:
        if action.hold:  # the hold counts against the time
            await self._stroke("draganddrop", start, end, 1 + max(action.seconds, 0.5))
        else:
            await self._stroke("swipe", start, end, action.seconds or 0.3)

    async def pull(self, start: Pixel, end: Pixel) -> None:
        """A swipe that comes to rest before it lets go, so that nothing flies on."""
        if self._sdk < ANDROID_12:  # where each `input` starts so slowly that the first would be a long press
            return await self._stroke("swipe", start, end, max(0.5, math.dist(start, end) / 800))
        middle = (start[0] + end[0]) // 2, (start[1] + end[1]) // 2
        events = zip(("DOWN", "MOVE", "MOVE", "UP"), (start, middle, end, end), strict=True)
        *moves, release = (f"{self._input} motionevent {kind} {x} {y}" for kind, (x, y) in events)
        return await self._send(" && ".join([*moves, "sleep 0.12", release]))

    async def press(self, keys: Sequence[str]) -> None:
        if self._display and (shared := [key for key in keys if key in _WHOLE_PHONE]):
            raise ActionFailed(f"The {shared[0]} key acts on the whole phone, and this run has only a display of it.")
        if unknown := [key for key in keys if key not in _CODES]:  # `input` would send nothing, and not say so
            raise ActionFailed(f"Android has no {unknown[0]} key. Type it as text.")
        if len(keys) == 1:
            return await self.keys(_CODES[keys[0]])
        if self._sdk < ANDROID_13:
            raise ActionFailed("Pressing keys together needs Android 13.")
        ordered = sorted(keys, key=lambda key: key not in MODIFIERS)
        names = ("MOVE_HOME" if key == "home" else _CODES[key] for key in ordered)
        return await self._send(f"{self._input} keycombination {' '.join(f'KEYCODE_{name}' for name in names)}")

    async def keys(self, *names: str) -> None:
        """One after another, by Android's names."""
        codes = " ".join(f"KEYCODE_{name}" for name in names)
        await self._send(f"{self._input} keyevent {codes}", len(names) / 10)

    async def go_to_end(self) -> None:
        await self.press(("ctrl", "end") if self._sdk >= ANDROID_13 else ("end",))

    async def make_way(self, length: int, text: str) -> None:
        """For a text that replaces a field's. Where that can be selected, it is not lost if the typing fails."""
        if self._sdk >= ANDROID_13:
            await self.press(("ctrl", "a"))
            if not text:
                await self.keys("DEL")
        elif length:
            await self.keys(*["DEL", "FORWARD_DEL"] * length)

    async def write(self, text: str) -> None:
        """Printable ASCII only. `input` would make a space of %s, and has no escape for it."""
        pieces = (f"{self._input} text {shlex.quote(piece)}" for piece in re.split("(?<=%)(?=s)", text))
        await self._send(" && ".join(pieces), len(text) / 10)

    async def _stroke(self, verb: str, start: Pixel, end: Pixel, seconds: float) -> None:
        places = " ".join(map(str, (*start, *end)))
        await self._send(f"{self._input} {verb} {places} {round(seconds * 1000)}", seconds)

    async def _send(self, command: str, seconds: float = 0) -> None:
        check(await self._adb.act(command, ANSWER_SECONDS + seconds))


def check(result: Result) -> None:
    """Android's commands often fail with a status of 0."""
    if re.search("SecurityException.*(INJECT_EVENTS|WRITE_SECURE_SETTINGS)", result.text):
        raise DeviceError(
            "The phone does not let adb send input. In Developer options, turn on "
            '"USB debugging (Security settings)" or "Disable permission monitoring", and restart the phone.'
        )
    said = re.search(r"(?m)^(?:Error|Unknown|[\w.]+Exception\b(?! occurred)).*", result.text)
    if said or result.status:
        raise ActionFailed(f"The phone refused: {(said[0] if said else result.text.strip())[:300]}")


def swipes(action: Scroll, at: Pixel, area: Box, size: Size) -> list[tuple[Pixel, Pixel]]:
    """Equal strokes that stay inside the area, and together go as far as was asked."""
    axis = int(action.direction in ("up", "down"))
    low, high = area[axis], area[axis + 2]
    distance = action.amount * size[axis] if action.amount else PAGE_SHARE * (high - low)
    count = math.ceil(round(distance / (SWIPE_SHARE * (high - low)), 3))
    length = max(round(distance / count), math.ceil(MIN_SWIPE_SHARE * min(size)))
    margin = round((1 - SWIPE_SHARE) * (high - low) / 2)
    first = max(min(at[axis] - length // 2, high - 1 - margin - length), low + margin)
    ends = [(at[0], along) if axis else (along, at[1]) for along in (first, min(first + length, size[axis] - 1))]
    return [(ends[1], ends[0]) if action.direction in ("down", "right") else (ends[0], ends[1])] * count

"""What the window manager says of the displays."""

import re
from dataclasses import dataclass

from handeye.core.errors import DeviceError
from handeye.core.geometry import Size
from handeye.devices.android.adb import Adb

_FLAG_SECURE = 0x2000
_WAKEFULNESS = r"(?:mWakefulness|getWakefulnessLocked\(\))=(\w+)"  # the second on Samsung's Android 11
_QUESTION = (
    "dumpsys window displays | grep -E 'Display: mDisplayId=| cur=|mCurrentFocus=|mFocusedApp='; "
    "dumpsys window windows | grep -E '^ *(Window #|fl=)'; "
    "dumpsys window policy | grep '^ *showing='; "
    "dumpsys power | grep -E 'Wakefulness(Locked..)?='; "
    "dumpsys display | grep mViewports="
)


@dataclass(frozen=True)
class State:
    size: Size  # in the units of input: with any override, and as it is turned
    window: str  # the id of the one with the focus
    app: str  # its package
    elsewhere: frozenset[str]  # the packages in front on other displays
    panel: str  # SurfaceFlinger's id of the panel that is lit; a foldable has several
    is_off: bool
    is_locked: bool
    is_secure: bool

    @property
    def obstacle(self) -> str:
        """Why the screen cannot be worked on, for the model."""
        if self.is_off:
            return "The screen is off. The power key wakes it."
        if self.is_locked:
            return "The phone is locked. Have the user take over and unlock it."
        if self.is_secure:
            return "This app hides its screen from capture. Go back, or have the user take over."
        return ""


async def read_state(adb: Adb, display: int) -> State:
    if not (state := parse_state((await adb.read(_QUESTION)).text, display)):
        raise DeviceError(f"Display {display} of the phone {adb.serial} is gone, or Android is still starting.")
    return state


def parse_state(text: str, display: int) -> State | None:
    _, *parts = re.split(r"(?m)^ *Display: mDisplayId=(\d{1,9})\b", text)
    sections = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    own = sections.pop(display, "")
    if not (size := re.search(r" cur=([1-9]\d{0,4})x([1-9]\d{0,4})\b", own)):
        return None
    window = _first(r"mCurrentFocus=Window\{(\w+)", own)
    flags = _first(rf"Window #\d+ Window\{{{window} .*\n *fl=(.*)", text)
    is_main = display == 0  # a virtual display neither sleeps nor locks with it
    return State(
        size=Size(int(size[1]), int(size[2])),
        window=window,
        app=_app(own),
        elsewhere=frozenset(map(_app, sections.values())),
        panel=_first(r"isActive=true, displayId=0, uniqueId='local:(\d+)", text),
        is_off=is_main and _first(_WAKEFULNESS, text) in ("Asleep", "Dozing"),
        is_locked=is_main and _first(r"(?m)^ *showing=(\w+)", text) == "true",
        is_secure=_is_secure(flags),
    )


def _is_secure(flags: str) -> bool:
    """Some builds print the flags' names, and some their mask."""
    mask = _first(r"^(?:#|0x)?([\da-f]+)\b", flags)
    return "SECURE" in flags.split() or bool(int(mask or "0", 16) & _FLAG_SECURE)


def _app(section: str) -> str:
    """Menus and the notification shade have no package in their window's name."""
    named = _first(r"mCurrentFocus=Window\{\w+ u\d+ ([\w.]+)/", section)
    return named or _first(r"mFocusedApp=.* u\d+ ([\w.]+)/", section)


def _first(pattern: str, text: str) -> str:
    return match[1] if (match := re.search(pattern, text)) else ""

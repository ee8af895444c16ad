"""macOS. Positions are points, and a Retina frame has more pixels than that."""

# ruff: noqa: E402

import sys
from pathlib import Path

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.geometry import Box
from handeye.devices.desktop.opening import launch
from handeye.devices.desktop.portable import Portable
from handeye.devices.desktop.system import Position, Window
from handeye.devices.environment import child_environment

assert sys.platform == "darwin"

import AppKit  # type: ignore[import-not-found]
import HIServices  # type: ignore[import-not-found]
import Quartz  # type: ignore[import-not-found]

_SHIFTS = (56, 60)
_MENU_LAYER = 101
_APP_FOLDERS = ("/Applications", "/System/Applications", "~/Applications")


class MacOS(Portable):
    def __init__(self) -> None:
        # Without these, frames lack their windows and input vanishes, both without an error.
        granted = {
            "Screen Recording": Quartz.CGPreflightScreenCaptureAccess(),
            "Accessibility": HIServices.AXIsProcessTrusted(),
        }
        if missing := [name for name, is_granted in granted.items() if not is_granted]:
            raise SetupError(
                f"macOS has not given this program {' and '.join(missing)} permission. Allow your terminal in "
                "System Settings > Privacy & Security, then start the terminal again."
            )
        super().__init__()
        self._pointer: Position = (0, 0)

    def windows(self) -> list[Window]:
        options = Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements
        found: list[Window] = []
        for each in Quartz.CGWindowListCopyWindowInfo(options, Quartz.kCGNullWindowID):
            if (layer := each["kCGWindowLayer"]) in (0, _MENU_LAYER) and each["kCGWindowAlpha"]:
                x, y, width, height = (int(each["kCGWindowBounds"][key]) for key in ("X", "Y", "Width", "Height"))
                app, title = str(each.get("kCGWindowOwnerName", "")).casefold(), str(each.get("kCGWindowName", ""))
                active = layer == 0 and not any(window.active for window in found)
                box, pid = Box(x, y, x + width, y + height), each["kCGWindowOwnerPID"]
                found.append(Window(each["kCGWindowNumber"], box, app, title, pid, active, popup=layer != 0))
        return found

    def activate(self, window: Window) -> None:
        if app := AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(window.pid):
            app.activateWithOptions_(AppKit.NSApplicationActivateIgnoringOtherApps)

    def check_input(self, window: Window) -> None:
        if not HIServices.AXIsProcessTrusted():
            raise ActionFailed("macOS has taken back the Accessibility permission, so input would be lost.")

    def move(self, position: Position) -> None:
        self._pointer = position
        super().move(position)

    def button(self, name: str, down: bool, click: int = 1) -> None:
        if name != "left" or click == 1:
            return super().button(name, down)
        # Here the sender, not the system, says that a click is a double one.
        kind = Quartz.kCGEventLeftMouseDown if down else Quartz.kCGEventLeftMouseUp
        event = Quartz.CGEventCreateMouseEvent(None, kind, self._pointer, Quartz.kCGMouseButtonLeft)
        Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventClickState, click)
        Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
        return None

    def write_character(self, character: str) -> None:
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
            Quartz.CGEventSetFlags(event, 0)
            Quartz.CGEventKeyboardSetUnicodeString(event, len(character.encode("utf-16-le")) // 2, character)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)

    def both_shifts_held(self) -> bool:
        return all(Quartz.CGEventSourceKeyState(Quartz.kCGEventSourceStateHIDSystemState, key) for key in _SHIFTS)

    async def open_app(self, name: str, workspace: Path) -> None:
        apps = (path for folder in _APP_FOLDERS for depth in ("", "*/") for path in _apps(folder, depth))
        if not (app := next((path for path in apps if path.stem.casefold() == name.casefold()), None)):
            raise ActionFailed("No app in the Applications folders has that name.")
        await launch(["open", "-a", str(app)], workspace, child_environment())

    async def open_document(self, file_or_url: str, workspace: Path) -> None:
        await launch(["open", file_or_url], workspace, child_environment())


def _apps(folder: str, depth: str) -> list[Path]:
    return list(Path(folder).expanduser().glob(f"{depth}*.app"))

"""Windows. Positions are physical pixels on every monitor."""

# ruff: noqa: E402

import contextlib
import ctypes
import os
import sys
from pathlib import Path

import psutil

from handeye.core.errors import ActionFailed, DeviceError
from handeye.core.geometry import Box
from handeye.devices.desktop.portable import Portable
from handeye.devices.desktop.system import Window
from handeye.devices.settling import Picture

assert sys.platform == "win32"

import pywintypes
import win32api
import win32con
import win32gui
import win32process
import win32security

_CLOAKED = 14  # of a window that counts as visible but is not drawn
_MENU_CLASS = "#32768"


class Windows(Portable):
    def grab(self, monitor: Box) -> Picture:
        if not (desktop := ctypes.windll.user32.OpenInputDesktop(0, False, win32con.DESKTOP_READOBJECTS)):
            raise DeviceError("Windows shows a UAC prompt or the lock screen, which no program may see or answer.")
        ctypes.windll.user32.CloseDesktop(desktop)
        return super().grab(monitor)

    def windows(self) -> list[Window]:
        handles: list[int] = []
        win32gui.EnumWindows(lambda handle, _: handles.append(handle), None)
        front, found = win32gui.GetForegroundWindow(), []
        for handle in filter(_is_drawn, handles):
            with contextlib.suppress(pywintypes.error, psutil.Error):
                pid = win32process.GetWindowThreadProcessId(handle)[1]
                app, title = Path(psutil.Process(pid).name()).stem.casefold(), win32gui.GetWindowText(handle)
                box, popup = Box(*win32gui.GetWindowRect(handle)), win32gui.GetClassName(handle) == _MENU_CLASS
                found.append(Window(handle, box, app, title, pid, handle == front, popup))
        return found

    def activate(self, window: Window) -> None:
        with contextlib.suppress(pywintypes.error):  # the action then fails, as the focus is elsewhere
            win32gui.SetForegroundWindow(window.id)

    def check_input(self, window: Window) -> None:
        if _is_elevated(window.pid) and not _is_elevated(os.getpid()):
            raise ActionFailed("That window runs as administrator, so Windows would drop the input. Hand it over.")

    def both_shifts_held(self) -> bool:
        return all(win32api.GetAsyncKeyState(key) & 0x8000 for key in (win32con.VK_LSHIFT, win32con.VK_RSHIFT))

    async def open_app(self, name: str, workspace: Path) -> None:
        menus = (Path(os.environ[root], "Microsoft/Windows/Start Menu") for root in ("APPDATA", "PROGRAMDATA"))
        links = (link for menu in menus for link in menu.rglob("*.lnk") if link.stem.casefold() == name.casefold())
        if not (link := next(links, None)):
            raise ActionFailed("No shortcut in the Start menu has that name.")
        await self.open_document(str(link), workspace)

    async def open_document(self, file_or_url: str, workspace: Path) -> None:
        try:
            os.startfile(file_or_url, cwd=workspace)
        except OSError as error:
            raise ActionFailed(f"It could not be opened: {error.strerror}") from None


def _is_drawn(handle: int) -> bool:
    cloaked = ctypes.c_int()
    ctypes.windll.dwmapi.DwmGetWindowAttribute(handle, _CLOAKED, ctypes.byref(cloaked), ctypes.sizeof(cloaked))
    lets_clicks_through = ctypes.windll.user32.GetWindowLongW(handle, win32con.GWL_EXSTYLE) & win32con.WS_EX_TRANSPARENT
    return bool(win32gui.IsWindowVisible(handle)) and not (win32gui.IsIconic(handle) or cloaked or lets_clicks_through)


def _is_elevated(pid: int) -> bool:
    try:
        process = win32api.OpenProcess(win32con.PROCESS_QUERY_LIMITED_INFORMATION, False, pid)
        token = win32security.OpenProcessToken(process, win32con.TOKEN_QUERY)
        return bool(win32security.GetTokenInformation(token, win32security.TokenElevation))
    except pywintypes.error:
        return True  # being refused a look is the same sign

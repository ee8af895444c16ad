"""An X display: its monitors and windows."""

import asyncio
import contextlib
import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

import mss
import psutil
from Xlib import X, error
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from handeye.core.errors import DeviceError, SetupError
from handeye.core.geometry import Box
from handeye.devices.desktop.system import Window

ANSWER_SECONDS = 6
MUTE_SECONDS = 0.05  # given to an app that has no way to say that it has caught up
IDLE_LOOKS = 5
WAYLAND = (
    "This is a Wayland session, where other programs' windows can be neither seen nor clicked, and input would be "
    "lost without an error. Use desktop:virtual, or log in with an X11 (Xorg) session."
)
_DESCRIBING = "_NET_ACTIVE_WINDOW _NET_CLIENT_LIST_STACKING _NET_FRAME_EXTENTS _NET_WM_NAME WM_NAME WM_CLASS"
_PASSING = ("TOOLTIP", "DND", "SPLASH")

P = ParamSpec("P")
T = TypeVar("T")


def connected(call: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(call)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return call(*args, **kwargs)
        except error.ConnectionClosedError:
            raise DeviceError("The X display was closed.") from None

    return checked


class XDisplay:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        try:
            with self._authority():
                self.x: Any = Display(environment["DISPLAY"])
        except (error.DisplayError, error.ConnectionClosedError, OSError, OverflowError) as fault:
            raise SetupError(f"The X display cannot be used: {fault}") from None
        self.x.set_error_handler(lambda *_: None)  # a window may close at any moment
        self.root = self.x.screen().root
        self.root.change_attributes(event_mask=X.SubstructureNotifyMask | X.PropertyChangeMask)
        self._windows: list[Window] | None = None  # until an event tells of a change
        self._describing = {self.x.get_atom(name) for name in _DESCRIBING.split()}
        self._pings = itertools.count(1)
        self._awaited, self._answered = (0, 0), 0
        self._hung: dict[int, int] = {}  # window -> the ping that it left unanswered

    def check(self) -> None:
        if self.x.has_extension("XWAYLAND"):
            raise SetupError(WAYLAND)
        for extension in ("XTEST", "RANDR"):
            if not self.x.has_extension(extension):
                raise SetupError(f"The X display lacks the {extension} extension. Use desktop:virtual.")
        if not self.attribute(self.root, "_NET_SUPPORTING_WM_CHECK"):
            raise SetupError("The X display has no window manager. Start one, or use desktop:virtual.")

    def camera(self) -> mss.MSS:
        with self._authority():
            return mss.MSS(display=self._environment["DISPLAY"])

    @connected
    def monitors(self) -> list[Box]:
        self._take_events()
        found = sorted(self.root.xrandr_get_monitors().monitors, key=lambda m: (not m.primary, m.x, m.y))
        return [Box(m.x, m.y, m.x + m.width_in_pixels, m.y + m.height_in_pixels) for m in found]

    @connected
    def windows(self) -> list[Window]:
        self.x.sync()
        self._take_events()
        if self._windows is None:
            self._windows = self._list_windows()
        return self._windows

    @connected
    def activate(self, window: Window) -> None:
        as_a_pager = 2  # whose wish is not taken for focus stealing
        mask = X.SubstructureRedirectMask | X.SubstructureNotifyMask
        self.root.send_event(self._message(window, "_NET_ACTIVE_WINDOW", as_a_pager), event_mask=mask)
        self.x.sync()

    async def catch_up(self, window: Window) -> bool:
        """An app answers a ping only after the events that came before it."""
        self._take_events()
        if window.id in self._hung:
            return False
        if not (ping := self._ping(window)):
            await self._until_idle(window)
            return True
        deadline = time.monotonic() + ANSWER_SECONDS
        for turn in itertools.count(1):
            self._take_events()
            if self._answered >= ping or (turn % 50 == 0 and all(each.id != window.id for each in self.windows())):
                return True
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.002)
        self._hung[window.id] = ping
        return False

    async def _until_idle(self, window: Window) -> None:
        """For an app that takes no pings. On a busy machine it may need long to get to its events."""
        deadline, idle = time.monotonic() + ANSWER_SECONDS, 0
        while idle < IDLE_LOOKS and time.monotonic() < deadline:
            await asyncio.sleep(MUTE_SECONDS / IDLE_LOOKS)
            self.attribute(self.root, "_NET_ACTIVE_WINDOW")  # a round trip, in case the app is waiting for the server
            idle = 0 if _is_running(window.pid) else idle + 1

    def attribute(self, window: Any, name: str) -> Any:
        found = window.get_property(self.x.get_atom(name), X.AnyPropertyType, 0, 4096)
        return found.value if found else b""

    def close(self) -> None:
        with contextlib.suppress(error.ConnectionClosedError):
            self.x.close()

    @connected
    def _ping(self, window: Window) -> int:
        target, ping = self.x.create_resource_object("window", window.id), self.x.get_atom("_NET_WM_PING")
        with contextlib.suppress(error.XError):
            if ping in list(self.attribute(target, "WM_PROTOCOLS")):
                number = next(self._pings)
                target.send_event(self._message(window, "WM_PROTOCOLS", ping, number, window.id))
                self.x.flush()
                self._awaited = number, window.id
                return number
        return 0

    @connected
    def _take_events(self) -> None:
        while self.x.pending_events():
            event = self.x.next_event()
            if event.type == X.ClientMessage and event.data[1][0] == self.x.get_atom("_NET_WM_PING"):
                number, window = event.data[1][1:3]
                self._hung.pop(window, None)
                if (number, window) == self._awaited:  # the window manager pings too
                    self._answered = number
            elif event.type != X.PropertyNotify or event.atom in self._describing:
                self._windows = None

    def _message(self, window: Window, kind: str, *data: int) -> ClientMessage:
        return ClientMessage(window=window.id, client_type=self.x.get_atom(kind), data=(32, [*data, 0, 0, 0, 0][:5]))

    def _list_windows(self) -> list[Window]:
        active = next(iter(self.attribute(self.root, "_NET_ACTIVE_WINDOW")), 0)
        stacked = self.attribute(self.root, "_NET_CLIENT_LIST_STACKING")
        managed = [(self.x.create_resource_object("window", number), False) for number in stacked]
        found = []
        for window, popup in reversed(managed + [(child, True) for child in self.root.query_tree().children]):
            with contextlib.suppress(error.XError):
                if not popup:
                    window.change_attributes(event_mask=X.StructureNotifyMask | X.PropertyChangeMask)
                attributes = window.get_attributes()
                if attributes.map_state == X.IsViewable and attributes.override_redirect == popup:
                    kinds = list(self.attribute(window, "_NET_WM_WINDOW_TYPE"))
                    passing = any(self.x.get_atom(f"_NET_WM_WINDOW_TYPE_{kind}") in kinds for kind in _PASSING)
                    if not passing and (kinds or not popup):
                        found.append(self._describe(window, window.id == active, popup))
        return found

    def _describe(self, window: Any, active: bool, popup: bool) -> Window:
        size, origin = window.get_geometry(), self.root.translate_coords(window, 0, 0)
        left, right, top, bottom = self.attribute(window, "_NET_FRAME_EXTENTS") or (0, 0, 0, 0)
        box = Box(origin.x - left, origin.y - top, origin.x + size.width + right, origin.y + size.height + bottom)
        title = bytes(self.attribute(window, "_NET_WM_NAME") or self.attribute(window, "WM_NAME"))
        app = bytes(self.attribute(window, "WM_CLASS")).rstrip(b"\0").rpartition(b"\0")[2]
        pid = next(iter(self.attribute(window, "_NET_WM_PID")), 0)
        app_name, text = app.decode(errors="replace").casefold(), title.decode(errors="replace")[:300]
        return Window(window.id, box, app_name, text, pid, active, popup)

    @contextlib.contextmanager
    def _authority(self) -> Iterator[None]:
        """Both X libraries take the display's key only from this process's own variable."""
        before = os.environ.get("XAUTHORITY")
        if "XAUTHORITY" in self._environment:
            os.environ["XAUTHORITY"] = self._environment["XAUTHORITY"]
        try:
            yield
        finally:
            if before is None:
                os.environ.pop("XAUTHORITY", None)
            else:
                os.environ["XAUTHORITY"] = before


def _is_running(pid: int | None) -> bool:
    with contextlib.suppress(psutil.Error):
        return bool(pid) and psutil.Process(pid).status() != psutil.STATUS_SLEEPING
    return False

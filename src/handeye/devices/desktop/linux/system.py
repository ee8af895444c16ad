"""The parts of a Linux desktop, put together as a `System`."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from handeye.core.errors import SetupError
from handeye.core.geometry import Size
from handeye.devices.desktop.capture import Camera
from handeye.devices.desktop.linux.apps import find_app
from handeye.devices.desktop.linux.atspi import Accessibility
from handeye.devices.desktop.linux.display import WAYLAND, XDisplay
from handeye.devices.desktop.linux.input import XInput
from handeye.devices.desktop.linux.virtual import VirtualDesktop
from handeye.devices.desktop.opening import launch
from handeye.devices.desktop.system import Tree, Window
from handeye.devices.environment import child_environment

BUS_SECONDS = 10
# Qt, Chromium and Firefox describe their controls only when asked to.
_ACCESSIBLE = dict.fromkeys(["QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "ACCESSIBILITY_ENABLED", "GNOME_ACCESSIBILITY"], "1")

log = logging.getLogger(__name__)


class Linux(XInput):
    def __init__(self, environment: dict[str, str], cleanup: contextlib.AsyncExitStack, *, virtual: bool) -> None:
        self.environment, self._cleanup, self._virtual = environment | _ACCESSIBLE, cleanup, virtual
        self._accessibility: Accessibility | None = None
        display = XDisplay(environment)
        cleanup.callback(display.close)
        display.check()
        camera = Camera(display.camera)
        cleanup.callback(camera.close)
        super().__init__(display, environment, guarded=not virtual)
        cleanup.callback(self.let_go)
        self.grab, self.monitors, self.windows = camera.grab, display.monitors, display.windows
        self.activate, self.catch_up = display.activate, display.catch_up

    @classmethod
    async def connect(cls, virtual: Size | None) -> Self:
        """To the person's own desktop, or to a new one of this size."""
        async with contextlib.AsyncExitStack() as cleanup:
            parts = await cleanup.enter_async_context(contextlib.AsyncExitStack())
            environment = child_environment()
            if virtual:
                desktop = VirtualDesktop(virtual)
                parts.callback(desktop.close)
                await desktop.start()
                environment = desktop.environment
            elif environment.get("WAYLAND_DISPLAY") or environment.get("XDG_SESSION_TYPE") == "wayland":
                raise SetupError(WAYLAND)
            elif not environment.get("DISPLAY"):
                raise SetupError("There is no desktop here: DISPLAY is not set. Use desktop:virtual.")
            system = cls(environment, parts, virtual=bool(virtual))
            await system._connect_accessibility()
            cleanup.pop_all()
            return system

    def check_input(self, window: Window) -> None:
        pass  # X delivers to every window

    async def read(self, windows: Sequence[Window]) -> Tree:
        return await self._accessibility.read(windows) if self._accessibility else Tree()

    async def open_app(self, name: str, workspace: Path) -> None:
        await self._gio("launch", str(find_app(name, self.environment)), workspace)

    async def open_document(self, file_or_url: str, workspace: Path) -> None:
        await self._gio("open", file_or_url, workspace)

    async def close(self) -> None:
        await self._cleanup.aclose()

    async def _gio(self, verb: str, target: str, workspace: Path) -> None:
        # Apps save in the home folder unless told otherwise, and a virtual desktop's own is deleted with it.
        home = {"HOME": str(workspace.resolve())} if self._virtual else {}
        await launch(["gio", verb, target], workspace, self.environment | home)

    async def _connect_accessibility(self) -> None:
        try:
            async with asyncio.timeout(BUS_SECONDS):
                self._accessibility = await Accessibility.connect(self.environment["DBUS_SESSION_BUS_ADDRESS"])
        except (KeyError, ValueError, OSError):
            log.warning("This desktop has no accessibility bus, so no elements are listed. Install at-spi2-core.")
        else:
            self._cleanup.push_async_callback(self._accessibility.close)

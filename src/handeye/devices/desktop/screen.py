"""One monitor: its picture, its windows and elements, and when it has come to rest."""

import asyncio

from handeye.core.errors import DeviceError
from handeye.core.geometry import Box, Size
from handeye.devices.desktop.scene import Scene
from handeye.devices.desktop.system import System, Tree, Window, active_window
from handeye.devices.settling import Picture, Settler, Still

Reading = tuple[list[Window], Tree]


class Screen:
    def __init__(self, system: System, number: int, settle_seconds: float, elements: bool) -> None:
        self.system = system
        self.settler = Settler(self.grab, self.read, seconds=settle_seconds)
        self._number, self._lists_elements = number, elements
        self._waits = settle_seconds > 0
        self._always_busy = 0  # the process of an app, such as a game, that computes without end

    def monitor(self, fault: type[Exception] = DeviceError) -> Box:
        monitors = self.system.monitors()
        if not 1 <= self._number <= len(monitors):
            sizes = (f"{n} is {box.right - box.left}x{box.bottom - box.top}" for n, box in enumerate(monitors, 1))
            raise fault(f"There is no monitor {self._number}: {', '.join(sizes)}.")
        return monitors[self._number - 1]

    async def grab(self) -> Picture:
        await asyncio.sleep(0)  # or looking at a still screen would give a stop no chance
        return self.system.grab(self.monitor())

    async def read(self) -> Reading:
        front = active_window(self.system.windows())
        if front and self._waits and not await self.system.catch_up(front):
            return self.system.windows(), Tree(late={front.app})
        windows = self.system.windows()
        return windows, await self.system.read(windows) if self._lists_elements else Tree()

    def scene(self, still: Still[Reading]) -> Scene:
        windows, tree = still.reading
        if tree.late:
            self.settler.forget()
        height, width, _ = still.picture.shape
        return Scene(self.monitor(), Size(width, height), windows, tree)

    async def after_input(self) -> Still[Reading]:
        front = active_window(self.system.windows())
        watched = front if front and front.pid != self._always_busy else None
        still = await self.settler.after_input(lambda: bool(watched and watched.is_computing()))
        if front and not still.settled and front.is_computing():
            self._always_busy = front.pid
        return still

"""One display of a phone: its picture, its state, and when it has come to rest."""

import logging
import re
from dataclasses import dataclass

import numpy as np
from PIL import Image

from handeye.core.errors import DeviceError, SetupError
from handeye.core.geometry import Size
from handeye.devices.android.adb import Adb
from handeye.devices.android.scrcpy import NEEDED, Mirror, Scrcpy
from handeye.devices.android.screencap import Screencap
from handeye.devices.android.state import State, read_state
from handeye.devices.settling import Picture, Settler, Still, differing_cells

REACTION_SECONDS = 0.3  # for an app to begin drawing, and for that to reach us
NOISE = 16  # of video, in a colour channel
COMPARED_WIDTH = 500  # pictures are compared at about this size, where a caret is as thin as on a desktop

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sight:
    picture: Image.Image | None  # none only where the state has an obstacle
    small: Picture
    state: State
    settled: bool

    def is_like(self, other: "Sight") -> bool:
        """Whether it shows the same, but for a caret."""
        if (self.state.window, self.small.shape) != (other.state.window, other.small.shape):
            return False
        cells = differing_cells(self.small, other.small, NOISE)
        return cells is None or not cells.any()


class Screen:
    """Video where scrcpy is installed and works, and `screencap` otherwise."""

    def __init__(self, adb: Adb, scrcpy: Scrcpy | None, settle_seconds: float) -> None:
        self.display = 0
        self.mirror: Mirror | None = None
        self._adb, self._scrcpy = adb, scrcpy
        self._screencap = Screencap(adb)
        self._settler = Settler(self._grab, self.state, seconds=settle_seconds, reaction=REACTION_SECONDS, noise=NOISE)
        self._panel = ""
        self._picture: Image.Image | None = None
        self._small: Picture = np.zeros((1, 1, 3), np.uint8)
        self._complaint = ""

    async def open_main(self) -> None:
        self.close()
        if self._scrcpy:
            try:
                self.mirror = await Mirror(self._scrcpy, self._adb).start()
            except DeviceError as error:
                log.warning("Going on with screencap, which is slower. %s", error)

    async def open_virtual(self, size: Size | None) -> None:
        """Text is as large, for its width, as on the main screen."""
        if not self._scrcpy:
            raise SetupError(f"A virtual display needs {NEEDED}.")
        main = Size(*sorted((await self.state()).size))
        size = size or main
        *_, density = "160", *re.findall(r"density: (\d+)", (await self._adb.read("wm density")).text)
        self.mirror = await Mirror(self._scrcpy, self._adb).start(size, int(density) * min(size) // main.width)
        self.display = self.mirror.display

    async def state(self) -> State:
        state = await read_state(self._adb, self.display)
        self._panel = state.panel
        return state

    async def picture(self) -> Image.Image | None:
        if self.mirror and not self.mirror.is_alive:
            if self.display:
                raise DeviceError(f"The virtual display on the phone {self._adb.serial} was lost, with its apps.")
            await self._adb.recover()
            await self.open_main()
        if self.mirror:
            return self.mirror.picture()
        taken = await self._screencap.picture(self._panel)
        if isinstance(taken, str):
            self._complaint = taken
            return None
        return taken

    async def look(self) -> Sight:
        """The screen now, at rest. A lock or a fold can come about with no change in the pixels that we get."""
        state = await self.state()
        still = await self._settler.look()
        if still.reading != state:
            self._settler.forget()
            still = await self._settler.look()
        return self._sight(still)

    async def after_input(self) -> Sight:
        return self._sight(await self._settler.after_input())

    def close(self) -> None:
        if self.mirror:
            self.mirror.close()
        self.mirror = None

    def _sight(self, still: Still[State]) -> Sight:
        if not (self._picture or still.reading.obstacle):
            raise DeviceError(f"The phone gave no picture of its screen. It said: {self._complaint}")
        return Sight(self._picture, still.picture, still.reading, still.settled)

    async def _grab(self) -> Picture:
        before, self._picture = self._picture, await self.picture()
        if self._picture and self._picture is not before:
            self._small = np.asarray(self._picture.reduce(max(1, min(self._picture.size) // COMPARED_WIDTH)))
        return self._small

"""Pixels, on any system."""

from collections.abc import Callable

import mss
import numpy as np
from PIL import Image

from handeye.core.errors import DeviceError
from handeye.core.frames import Frame
from handeye.core.geometry import Box
from handeye.devices.settling import Picture


class Camera:
    def __init__(self, connect: Callable[[], mss.MSS] = mss.MSS) -> None:
        self._connect = connect
        self._source = connect()
        self._monitor: Box | None = None

    def grab(self, monitor: Box) -> Picture:
        try:
            if self._monitor not in (None, monitor):  # its buffer was made for the old size
                self._source.close()
                self._source = self._connect()
            self._monitor = monitor
            shot = self._source.grab((monitor.left, monitor.top, monitor.right, monitor.bottom))
        except mss.ScreenShotError as error:
            raise DeviceError(f"The screen could not be captured: {error}") from None
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)

    def close(self) -> None:
        self._source.close()


def to_frame(picture: Picture) -> Frame:
    height, width, _ = picture.shape
    return Frame.from_image(Image.frombuffer("RGB", (width, height), picture, "raw", "BGRX", 0, 1))

"""Frames as a model sees them. A picture has its size at once, and is drawn only if it is sent."""

import threading
from dataclasses import dataclass

from cachetools import TTLCache, cached
from PIL import Image

from handeye.core.frames import Frame
from handeye.core.geometry import Box, Size, fit_patches
from handeye.dialects.marks import draw_marks

PATCH = 32
FINE_PATCH = 28  # of the encoders before Qwen3-VL's
MIN_PIXELS = 4 * PATCH**2
CACHED_BYTES = 128 * 2**20  # the recent frames of some hundreds of episodes
CACHED_SECONDS = 300  # so that a few slow runs never fill it


@dataclass(frozen=True)
class Picture:
    source: Frame
    size: Size
    marks: tuple[Box, ...] = ()  # in the source's pixels, numbered from 0

    def frame(self) -> Frame:
        if self.size == self.source.size and not self.marks:
            return self.source
        # The cache holds bytes: a Frame that has been saved points into one run's folder.
        return Frame.from_bytes(_encoded(self))


def in_patches(frame: Frame, max_pixels: int, marks: tuple[Box, ...] = ()) -> Picture:
    """The frame at the size that a Qwen3-VL encoder takes, so that the server does not resize it again."""
    return Picture(frame, fit_patches(frame.size, PATCH, MIN_PIXELS, max_pixels), marks)


def at_most(frame: Frame, max_pixels: int) -> Picture:
    """The frame as it is, unless it is larger than that."""
    width, height = frame.size
    return Picture(frame, frame.size) if width * height <= max_pixels else in_patches(frame, max_pixels)


@cached(
    TTLCache(CACHED_BYTES, CACHED_SECONDS, getsizeof=len),
    key=lambda picture: (picture.source.hash, picture.size, picture.marks),  # not the source, which may hold its bytes
    lock=threading.Lock(),
    info=True,
)
def _encoded(picture: Picture) -> bytes:
    if not picture.marks:
        return Frame.from_image(picture.source.resized(picture.size)).read()
    image = picture.source.image()
    draw_marks(image, picture.marks)
    return Frame.from_image(image.resize(picture.size, Image.Resampling.BICUBIC)).read()

"""How a family of models sees a screen: the size at which it takes an image, and the units of its points."""

from dataclasses import dataclass
from typing import NamedTuple

from handeye.core.frames import Frame
from handeye.core.geometry import SCALE, Box, Size, fit_patches, to_pixel, to_point
from handeye.dialects.pictures import MIN_PIXELS, PATCH, Picture


class Spot(NamedTuple):
    """A 0-1000 point that is yet to be written in a model's units."""

    x: float
    y: float


@dataclass(frozen=True)
class Axes:
    """A model's units in one request. They are always declared, never guessed from the size of a number."""

    extent: Size
    in_pixels: bool = False

    def read(self, numbers: tuple[float, ...]) -> tuple[float, float]:
        """The 0-1000 point for a model's point, or for the centre of its box. Raises `ValueError`."""
        if len(numbers) not in (2, 4):
            raise ValueError("must be [x, y]")
        limits = self.extent if self.in_pixels else Size(SCALE, SCALE)
        for index, number in enumerate(numbers):
            if not 0 <= number <= limits[index % 2]:
                raise ValueError(f"{'xy'[index % 2]} must be from 0 to {limits[index % 2]}")
        x, y = (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2
        width, height = self.extent
        x, y = to_point((x, y), self.extent) if self.in_pixels else (x * SCALE / width, y * SCALE / height)
        return min(round(x, 2), SCALE), min(round(y, 2), SCALE)

    def write(self, spot: Spot) -> tuple[int, int]:
        if self.in_pixels:
            return to_pixel(spot, self.extent)
        return round(spot.x * self.extent.width / SCALE), round(spot.y * self.extent.height / SCALE)


@dataclass(frozen=True)
class Optics:
    scale: int | None = SCALE  # what the far edge is called; None for the pixels of the image that was sent
    patch: int = PATCH
    min_pixels: int = MIN_PIXELS
    max_pixels: int = 13_107_200

    def size(self, source: Size, max_pixels: int) -> Size:
        """A size that the vision encoder takes as it is, so that the server does not resize again."""
        most = min(max_pixels, self.max_pixels)
        # Shrinking rounds down, and must not end below the least that the server takes.
        fitted = fit_patches(source, self.patch, self.min_pixels, most)
        return fit_patches(fitted, self.patch, self.min_pixels, self.max_pixels)

    def picture(self, frame: Frame, max_pixels: int, marks: tuple[Box, ...] = ()) -> Picture:
        return Picture(frame, self.size(frame.size, max_pixels), marks)

    def axes(self, sent: Size | None) -> Axes:
        if self.scale is None and sent:
            return Axes(sent, in_pixels=True)
        return Axes(Size(self.scale or SCALE, self.scale or SCALE))

"""Finds a place by its picture, on screens that list no element there."""

import base64
import io
import itertools
import re
from typing import Self

from PIL import Image, ImageChops

from handeye.core.base import Frozen

REACH = (200, 24)  # pixels to each side: wide, so that a button is known by its row
NOISE = 56  # grey levels that compression can add
SAMPLES = 40  # of the darkest pixels, and of the lightest
MAX_CANDIDATES = 200


class Crop(Frozen):
    png: str  # base64
    spot: tuple[int, int]  # the place, within it

    @classmethod
    def around(cls, image: Image.Image, pixel: tuple[int, int]) -> Self | None:
        """None if the picture would not tell the place from all others."""
        (x, y), (across, down) = pixel, REACH
        left, top = max(x - across, 0), max(y - down, 0)
        picture = image.convert("L").crop((left, top, min(x + across, image.width), min(y + down, image.height)))
        picture.save(buffer := io.BytesIO(), "PNG")
        crop = cls(png=base64.b64encode(buffer.getvalue()).decode(), spot=(x - left, y - top))
        return crop if crop.find(image) == pixel else None

    def find(self, image: Image.Image) -> tuple[int, int] | None:
        """The place, if the image shows it exactly once."""
        screen, picture = image.convert("L"), Image.open(io.BytesIO(base64.b64decode(self.png)))
        width, height = screen.width - picture.width + 1, screen.height - picture.height + 1
        if min(width, height) < 1:
            return None
        # A few telling pixels rule out nearly every position, at one pass over the screen each.
        greys = picture.tobytes()
        order = sorted(range(len(greys)), key=greys.__getitem__)
        candidates: list[re.Match[bytes]] = []
        worst = Image.new("L", (width, height))
        for index in itertools.chain(*zip(order[:SAMPLES], reversed(order), strict=False)):
            y, x = divmod(index, picture.width)
            misses = [255 * (abs(grey - greys[index]) > NOISE) for grey in range(256)]
            worst = ImageChops.lighter(worst, screen.crop((x, y, x + width, y + height)).point(misses))
            candidates = list(itertools.islice(re.finditer(b"\0", worst.tobytes()), MAX_CANDIDATES))
            if len(candidates) < MAX_CANDIDATES:
                break
        places = []
        for y, x in (divmod(match.start(), width) for match in candidates):
            there = screen.crop((x, y, x + picture.width, y + picture.height))
            if not any(ImageChops.difference(there, picture).histogram()[NOISE + 1 :]):
                places.append((x + self.spot[0], y + self.spot[1]))
        return places[0] if len(places) == 1 and len(candidates) < MAX_CANDIDATES else None

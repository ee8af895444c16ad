"""Screenshots side by side, for looking at apps and for the docs."""

from collections.abc import Sequence

from PIL import Image

from handeye.core.frames import Frame

_GAP = 10


def contact_sheet(frames: Sequence[Frame], height: int = 620, width: int = 1900) -> Image.Image:
    """The frames at one height, in rows of at most `width`."""
    placed, x, y = [], _GAP, _GAP
    for frame in frames:
        image = frame.image().resize((frame.size.width * height // frame.size.height, height), Image.Resampling.LANCZOS)
        if x > _GAP and x + image.width + _GAP > width:
            x, y = _GAP, y + height + _GAP
        placed.append((image, x, y))
        x += image.width + _GAP
    sheet = Image.new("RGB", (max(x + image.width for image, x, _ in placed) + _GAP, y + height + _GAP), "gray")
    for image, x, y in placed:
        sheet.paste(image, (x, y))
    return sheet

"""Set-of-marks: numbered boxes drawn on a screenshot."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from handeye.core.geometry import Box

COLOURS = ("#c62828", "#1565c0", "#2e7d32", "#6a1b9a", "#bf5000", "#00695c")
FONT_SIZE = 14
TAG_HEIGHT = 16
TAG_PADDING = 2


def draw_marks(image: Image.Image, boxes: Sequence[Box]) -> None:
    """Outline each box and put its number, from 0, at its top left."""
    canvas = ImageDraw.Draw(image)
    font = ImageFont.load_default(FONT_SIZE)
    for number, box in enumerate(boxes):
        canvas.rectangle(box, outline=COLOURS[number % len(COLOURS)], width=2)
    # Numbers go last, so that no outline crosses one, and above their box, so that they hide none of it.
    for number, box in enumerate(boxes):
        width = canvas.textlength(str(number), font) + 2 * TAG_PADDING
        left, top = max(0, min(box.left, image.width - width)), max(0, box.top - TAG_HEIGHT)
        canvas.rectangle((left, top, left + width, top + TAG_HEIGHT), fill=COLOURS[number % len(COLOURS)])
        canvas.text((left + TAG_PADDING, top + TAG_HEIGHT / 2), str(number), "white", font, anchor="lm")

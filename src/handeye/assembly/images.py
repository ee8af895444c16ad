"""The picture that shows what was found."""

from PIL import Image, ImageDraw

from handeye.agent.grounding import Sighting

MARK, WINDOW = "#e6005c", "#0070e0"


def annotated(image: Image.Image, sighting: Sighting) -> Image.Image:
    """A ring around the point, which hides nothing at its middle, and the outline of the second pass."""
    picture = image.copy()
    canvas, line = ImageDraw.Draw(picture), max(2, max(image.size) // 500)
    if sighting.window:
        left, top, right, bottom = sighting.window
        canvas.rectangle((left, top, right - 1, bottom - 1), outline=WINDOW, width=line)
    if sighting.pixel:
        canvas.circle(sighting.pixel, 9 * line, outline="white", width=3 * line)
        canvas.circle(sighting.pixel, 8 * line, outline=MARK, width=line)
        canvas.circle(sighting.pixel, line, fill=MARK)
    return picture

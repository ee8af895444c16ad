"""Images as people bring them, and the picture that shows what was found."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps, UnidentifiedImageError

from handeye.agent.grounding import Sighting
from handeye.assembly.settings import user_path
from handeye.core.errors import SetupError
from handeye.core.geometry import MAX_ASPECT_RATIO

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# Half of what the encoders take, as rounding to their patches can make an image longer.
MAX_LENGTH = MAX_ASPECT_RATIO // 2
MARK, WINDOW = "#e6005c", "#0070e0"

ImageSource = str | Path | bytes | Image.Image


def as_seen(source: ImageSource) -> Image.Image:
    """The image as a viewer shows it: upright, in RGB, and on white where it is transparent."""
    name = str(source) if isinstance(source, str | Path) else "the image"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            if isinstance(source, Image.Image):
                image = ImageOps.exif_transpose(source)
            else:
                file = io.BytesIO(source) if isinstance(source, bytes) else user_path(source)
                with Image.open(file, formats=FORMATS) as opened:
                    image = ImageOps.exif_transpose(opened)
    except UnidentifiedImageError:
        raise SetupError(f"Cannot read {name}: it is not an image in one of {', '.join(FORMATS)}.") from None
    except Image.DecompressionBombError:
        raise SetupError(f"Cannot read {name}: it has too many pixels. Crop it, or scale it down.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise SetupError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None
    if not 0 < max(image.size) <= MAX_LENGTH * min(image.size):
        raise SetupError(f"Cannot use {name}: one side is over {MAX_LENGTH} times the other. Crop it.")
    if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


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

"""Images as people and tools bring them."""

import io
import os
import warnings
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from handeye.core.errors import SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import MAX_ASPECT_RATIO

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# Half of what the encoders take, as rounding to their patches can make an image longer.
MAX_LENGTH = MAX_ASPECT_RATIO // 2
MAX_SHOWN_SIDE = 2000

ImageSource = str | Path | bytes | Image.Image


def as_seen(source: ImageSource) -> Image.Image:
    """The image as a viewer shows it: upright, in RGB, and on white where it is transparent."""
    name = str(source) if isinstance(source, str | Path) else "the image"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            if isinstance(source, Image.Image):
                image = ImageOps.exif_transpose(source)
            else:
                file = io.BytesIO(source) if isinstance(source, bytes) else os.path.expanduser(source)  # noqa: PTH111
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


def as_shown(source: ImageSource) -> Frame:
    """The image as a tool's result."""
    image = as_seen(source)
    image.thumbnail((MAX_SHOWN_SIDE, MAX_SHOWN_SIDE))
    return Frame.from_image(image)

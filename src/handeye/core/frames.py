"""Images, held by the hash of their bytes."""

import hashlib
import io
import re
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from PIL import Image
from pydantic import Field, PrivateAttr

from handeye.core.base import Frozen
from handeye.core.geometry import Size

JPEG_QUALITY = 85
FILENAME = re.compile(r"[0-9a-f]{32}\.(jpeg|png)")


class Stored(Protocol):
    """A file, or an image's place in a data set."""

    def read_bytes(self) -> bytes: ...


class Frame(Frozen):
    """An image whose bytes are in memory until it is saved, and on disk from then on.

    To read stored frames, validate with `context={"images": folder}`.
    """

    hash: str = Field(pattern=r"^[0-9a-f]{32}$")
    format: Literal["jpeg", "png"]
    size: Size
    _source: bytes | Stored = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        if context:
            self._source = context["images"] / self.filename

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG"))
        digest = hashlib.sha256(data).hexdigest()[:32]
        frame = cls(hash=digest, format="png" if image.format == "PNG" else "jpeg", size=Size(*image.size))
        frame._source = data
        return frame

    @classmethod
    def from_image(cls, image: Image.Image) -> Self:
        buffer = io.BytesIO()
        _in_rgb(image).save(buffer, "JPEG", quality=JPEG_QUALITY)
        return cls.from_bytes(buffer.getvalue())

    @property
    def filename(self) -> str:
        return f"{self.hash}.{self.format}"

    def read(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source.read_bytes()

    def image(self) -> Image.Image:
        return _in_rgb(Image.open(io.BytesIO(self.read())))

    def resized(self, size: Size) -> Image.Image:
        image = Image.open(io.BytesIO(self.read()))
        _, extent = image.draft("RGB", size) or (None, None)  # a JPEG far larger than that shrinks as it is decoded
        return _in_rgb(image).resize(size, Image.Resampling.BICUBIC, extent)

    def save(self, folder: Path) -> None:
        """Write the image into `folder`, once, and let go of its bytes."""
        path = folder / self.filename
        if not path.exists():
            path.write_bytes(self.read())
        self._source = path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self.hash == other.hash

    def __hash__(self) -> int:
        return hash(self.hash)


def _in_rgb(image: Image.Image) -> Image.Image:
    """`convert` would copy one that is so already."""
    image.load()
    return image if image.mode == "RGB" else image.convert("RGB")

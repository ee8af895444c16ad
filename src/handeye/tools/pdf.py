"""PDF: each page's text, and an image of each page that its text does not tell."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2  # type: ignore[import-untyped]

from handeye.core.errors import ActionFailed
from handeye.core.frames import Frame
from handeye.core.images import as_shown
from handeye.tools.documents import Document

MAX_PAGES = 2000
LONG_SIDE = 1600  # pixels, at which small print on A4 can be read
MIN_CHARACTERS = 20  # a scan may carry a stamp or a page number as text

_PDFIUM = threading.Lock()  # it must never run in two threads, even on different files


def read_pdf(data: bytes) -> Document:
    text = ""
    pictures: dict[int, Callable[[], Frame]] = {}
    with _opened(data) as pdf:
        if len(pdf) > MAX_PAGES:
            raise ActionFailed(f"It has {len(pdf):,} pages, and at most {MAX_PAGES:,} can be read.")
        for index in range(len(pdf)):
            with contextlib.closing(pdf[index]) as page:
                words = page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip()
                # What was filled into a form is not part of the text.
                drawn = len(words) < MIN_CHARACTERS or _is_scan(page) or (pdf.get_formtype() and _has_marks(page))
            if drawn:
                pictures[len(text)] = partial(_drawn, data, index)
            text += f"[Page {index + 1} of {len(pdf)}{', shown as an image' if drawn else ''}]\n{words}\n"
        return Document(text, title=pdf.get_metadata_value("Title"), pictures=pictures)


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    try:
        with _PDFIUM, pypdfium2.PdfDocument(data) as pdf:
            pdf.init_forms()
            yield pdf
    except pypdfium2.PdfiumError as error:
        cause = "it needs a password" if "password" in str(error).lower() else "it is damaged"
        raise ActionFailed(f"The PDF cannot be read: {cause}.") from None


def _is_scan(page: Any) -> bool:
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    return bool(sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > width * height / 2)


def _has_marks(page: Any) -> bool:
    return bool(pypdfium2.raw.FPDFPage_GetAnnotCount(page))


def _drawn(data: bytes, index: int) -> Frame:
    with _opened(data) as pdf, contextlib.closing(pdf[index]) as page:
        bitmap = page.render(scale=LONG_SIDE / max(page.get_size()))
        with contextlib.closing(bitmap):
            return as_shown(bitmap.to_pil())

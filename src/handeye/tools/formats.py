"""Reads a file by what it holds, whatever its name says."""

import re
from pathlib import PurePath

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.frames import Frame
from handeye.core.images import as_shown
from handeye.core.reading import decoded
from handeye.tools.documents import Document

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavif", re.DOTALL
)
_CHARSET = re.compile(rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def open_document(data: bytes, name: str = "", encoding: str | None = None) -> Document:
    """CSV is passed on as it was written, so that no guess at its separator or its numbers can change a value."""
    if re.match(rb"\s*%PDF-", data):
        from handeye.tools.pdf import read_pdf

        return read_pdf(data)
    if data.startswith(b"PK\x03\x04"):
        from handeye.tools.tables import read_workbook

        return read_workbook(data)
    if _PICTURE.match(data):
        frame = picture(data)
        remark = "Only its first page is shown." if PurePath(name).suffix.lower() in (".tif", ".tiff") else ""
        return Document("[A picture, shown as an image.]", remark=remark, pictures={0: lambda: frame})
    return Document(text_of(data, encoding))


def picture(data: bytes) -> Frame:
    try:
        return as_shown(data)
    except SetupError as error:
        raise ActionFailed(str(error)) from None


def text_of(data: bytes, encoding: str | None, errors: str = "strict") -> str:
    try:
        return decoded(data, "It", encoding, errors)
    except SetupError as error:
        raise ActionFailed(str(error)) from None


def stated_charset(markup: bytes) -> str | None:
    """The encoding that a web page names for itself, if there is such a one."""
    name = found[1].decode() if (found := _CHARSET.search(markup, 0, 50_000)) else ""
    try:
        return name if b"<a".decode(name, "replace") == "<a" else None  # it could not be read if it were UTF-16
    except (LookupError, ValueError):
        return None

"""Reads a file by what it holds, whatever its name says."""

import codecs
import json
import re
from pathlib import PurePath

import charset_normalizer

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.frames import Frame
from handeye.core.images import as_shown
from handeye.tools.documents import Document

MAX_BYTES = 50_000_000
_READABLE = "Only text, CSV, PDF, XLSX and pictures can be read."
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavif", re.DOTALL
)
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LEGACY = ["cp1252", "gb18030", "cp932", "cp949", "big5", "cp1251"]  # what Windows saves, by region
_HIGH_RUNS = re.compile(rb"[\x80-\xff]+")


def open_document(data: bytes, name: str = "") -> Document:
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
    return read_text(data)


def picture(data: bytes) -> Frame:
    try:
        return as_shown(data)
    except SetupError as error:
        raise ActionFailed(str(error)) from None


def read_text(data: bytes, declared: str | None = None) -> Document:
    """CSV is passed on as it was written, so that no guess at its separator or its numbers can change a value."""
    remark = ""
    if data.startswith(_MARKS):
        encoding: str = json.detect_encoding(data)
    elif b"\0" in data:
        raise ActionFailed(f"It is not text. {_READABLE}")
    elif declared or _is_utf8(data):
        encoding = declared or "utf-8"
    else:
        encoding = _guess(data)
        remark = f"[Not UTF-8. It was read as {encoding}, which is a guess.]"
    return Document(re.sub(r"\r\n?", "\n", data.decode(encoding, "replace")), remark=remark)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _guess(data: bytes) -> str:
    # Accents stand alone among plain letters. A short text holds too few of them for statistics.
    runs = _HIGH_RUNS.findall(data[:1_000_000])
    if sum(len(run) == 1 for run in runs) >= 0.7 * len(runs) and max(map(len, runs), default=0) <= 3:
        return "cp1252"
    best = charset_normalizer.from_bytes(data, cp_isolation=_LEGACY).best()
    return best.encoding if best else "cp1252"

"""Spreadsheets. Text that is written into one stays text: it never becomes a formula."""

import contextlib
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import count
from typing import Any

import openpyxl
from openpyxl.utils.exceptions import IllegalCharacterError

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted
from handeye.tools.documents import Document

MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 2_000_000
MAX_CELL_TEXT = 32_767  # Excel's own limit
MAX_EXACT = 10**15  # from here on, Excel rounds whole numbers
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")

Rows = Sequence[Sequence[str | int | float | bool | None]]


def read_workbook(data: bytes) -> Document:
    """Each row that holds something, as its number and a JSON list."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise ActionFailed("It is an archive or an office file other than XLSX, which cannot be read.")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ActionFailed(f"Unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"), _book(data, True) as values, _book(data, False) as formulas:
            return Document("\n".join(_lines(values, formulas)))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise ActionFailed(f"The workbook is damaged: {error}") from None


def as_workbook(rows: Rows) -> bytes:
    book = openpyxl.Workbook()
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, int) and abs(value) >= MAX_EXACT:
                value = str(value)
            if isinstance(value, str) and len(value) > MAX_CELL_TEXT:
                raise ActionFailed(f"Row {number} has a text over the {MAX_CELL_TEXT:,} characters that a cell holds.")
            try:
                cell = book.worksheets[0].cell(number, column, value)
            except IllegalCharacterError:
                raise ActionFailed(f"Row {number} has a control character, which a workbook cannot hold.") from None
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_csv(rows: Rows, separator: str) -> bytes:
    """With the mark that makes Excel read it as UTF-8."""
    writer = csv.writer(buffer := io.StringIO(), delimiter=separator)
    writer.writerows([_defused(value) if isinstance(value, str) else value for value in row] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def _defused(text: str) -> str:
    # Where lists are separated by semicolons, Excel starts a new cell at each, and at a line break after one.
    pieces = re.split(r"(?<=[;\t\r\n])", text) if ";" in text or "\t" in text else [text]
    return "".join(
        f"'{piece}" if _FORMULA.match(piece.lstrip('"')) and not _NUMBER.fullmatch(piece.strip(" ;")) else piece
        for piece in pieces
    )


def _book(data: bytes, data_only: bool) -> contextlib.closing[Any]:
    return contextlib.closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only))


def _lines(values: Any, formulas: Any) -> Iterator[str]:
    cells = 0
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        yield f"[Sheet {quoted(sheet.title)}{'' if sheet.sheet_state == 'visible' else ', hidden'}]"
        for each in (sheet, written):
            each.reset_dimensions()  # many programs state a wrong size
        for number, row, sources in zip(count(1), sheet.values, written.values):
            if (cells := cells + len(row) + 1) > MAX_CELLS:
                raise ActionFailed(f"It has over {MAX_CELLS:,} cells, which is more than can be read.")
            # A formula that was never calculated has no value, and must not pass for an empty cell.
            shown = [_plain(source if value is None else value) for value, source in zip(row, sources, strict=True)]
            while shown and shown[-1] is None:
                shown.pop()
            if shown:
                yield f"{number}: {quoted(shown)}"


def _plain(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float):
        return float(f"{value:.15g}")  # as Excel rounds it
    return value if isinstance(value, str | int | None) else str(getattr(value, "text", value))

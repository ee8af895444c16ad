"""Rows of values, from a CSV file as people save them or from a screen."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from handeye.agent.replay.screens import can_scroll
from handeye.core.errors import SetupError
from handeye.core.observation import Element, Observation
from handeye.core.reading import read_text, repeated
from handeye.core.wording import quoted

MAX_BYTES = 10_000_000
MAX_TITLE_ROWS = 20
_NO_VALUE = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|#+)|.*[\x00-\x08\x0b-\x1f].*")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)")  # how Excel saves a number of 12 digits or more
_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合计|总计):?", re.IGNORECASE)
_SEPARATORS = ",;\t|"

Row = dict[str, str]


def read_rows(path: Path, is_wanted: Callable[[str], bool], advice: str = "", encoding: str | None = None) -> list[Row]:
    """The header is the row that names the most wanted columns. Cells stay as they were written, less outer spaces."""
    text = unicodedata.normalize("NFC", read_text(path, encoding, MAX_BYTES))
    heads = [
        (sum(map(is_wanted, cells)), -number, len(cells), separator)
        for separator in _SEPARATORS
        for number, line in enumerate(text.split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS])
        for cells in [[cell.strip().strip('"') for cell in line.split(separator)]]
    ]
    wanted, line, _, separator = max(heads, key=lambda head: head[:3])
    if not wanted:
        raise SetupError(f"No row at the top of {path} names the columns. {advice}".strip())
    reader = csv.reader(
        io.StringIO(text.split("\n", -line)[-1]), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows = []
    try:
        header = [cell.strip() for cell in next(reader)]
        while header and not header[-1]:
            header.pop()
        if name := repeated(name.casefold() for name in header if name):
            raise SetupError(f"{path} has two columns named {quoted(name)}.")
        for cells in ([_value(cell) for cell in cells] for cells in reader):
            if not any(cells) or cells[: len(header)] == header:
                continue
            if len(cells) < len(header) or any(cells[len(header) :]):
                raise csv.Error(f"it has {len(cells)} cell(s), and the header has {len(header)}")
            _check(cells[: len(header)])
            rows.append({name: cell for name, cell in zip(header, cells, strict=False) if name})
    except csv.Error as error:
        raise SetupError(f"Line {reader.line_num - line} of {path} cannot be read: {error}.") from None
    return rows


def _value(cell: str) -> str:
    return (found[1] if (found := _AS_TEXT.fullmatch(cell.strip())) else cell).strip()


def _check(cells: list[str]) -> None:
    """What a spreadsheet adds around its data must not be entered as data."""
    filled = [cell for cell in cells if cell]
    if _TOTAL.fullmatch(filled[0]) and not any(re.search(r"[^\W\d_]{4}", cell) for cell in filled[1:]):
        raise csv.Error("it looks like a total, so remove it")
    if not any(re.search(r"\w", cell) for cell in filled):
        raise csv.Error("it holds only signs or units, so remove it")
    for cell in filter(_NO_VALUE.fullmatch, filled):
        raise csv.Error(f"{quoted(cell)} is not a value to enter")
    for cell in filter(_ROUNDED.fullmatch, filled):
        raise csv.Error(f"a spreadsheet has rounded a long number to {cell}, so format its column as text")


def rows_on(seen: Observation, pattern: str) -> list[Row]:
    """The named groups of each line of the screen that the pattern is found in."""
    if can_scroll(seen) or not seen.elements:
        raise SetupError("Not all of the screen's rows can be read: it scrolls, or lists nothing. Use a file instead.")
    lines: list[list[Element]] = []
    for element in (each for each in seen.elements if each.label):
        if lines and lines[-1][-1].box.top <= element.box.centre[1] < lines[-1][-1].box.bottom:
            lines[-1].append(element)
        else:
            lines.append([element])
    found = (re.search(pattern, " ".join(each.label for each in line)) for line in lines)
    return [match.groupdict("") for match in found if match]

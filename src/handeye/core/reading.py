"""Files that people made. Every reader gets its text here, so all take the same forms and name the same causes."""

import codecs
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from handeye.core.errors import SetupError

MAX_BYTES = 50_000_000
MAX_DEPTH = 50
MAX_VALUES = 5_000_000
TOO_DEEP = f"is nested over {MAX_DEPTH} levels deep"
_MARKS = (
    codecs.BOM_UTF8,
    codecs.BOM_UTF16_LE,
    codecs.BOM_UTF16_BE,
    codecs.BOM_UTF32_BE,
)  # UTF-32-LE's begins as UTF-16-LE's

T = TypeVar("T")


class WrongEncoding(SetupError):
    """Text is not in the encoding that it was taken for."""


def decoded(data: bytes, name: object, encoding: str | None = None, errors: str = "strict") -> str:
    """In the encoding that a byte-order mark states, else the given one, else UTF-8. All lines end in a line feed."""
    if data.startswith(_MARKS):
        encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding or "utf-8", errors)
    except LookupError:
        raise SetupError(f"There is no encoding {encoding!r}. Usual ones are cp1252 and gb18030.") from None
    except UnicodeError as error:
        if b"\0" in data and not encoding:
            raise _not_text(name) from None
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise WrongEncoding(
            f"{name} is not in the encoding {encoding or 'UTF-8'}, as line {line} shows. "
            'Save it again as UTF-8, which in Excel is "CSV UTF-8".'
        ) from None
    if "\0" in text:
        raise _not_text(name)
    # Files that were joined have a mark at each seam.
    return re.sub(r"\r{1,3}\n|\r", "\n", text).replace("\n\ufeff", "\n").lstrip("\ufeff")


def read_text(path: Path, encoding: str | None = None, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)  # a pipe has no size to ask for
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > limit:
        raise SetupError(f"{path} is over the limit of {limit / 10**6:g} MB.")
    return decoded(data, path, encoding)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return bounded(tomllib.loads(text), path)
    except RecursionError:
        raise SetupError(f"{path} {TOO_DEEP}.") from None
    except ValueError as error:
        raise SetupError(f"{path} is not valid TOML: {error}.{_toml_advice(text, str(error))}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, name: object, *, numbers_as_text: bool = False) -> Any:
    number = str if numbers_as_text else None
    try:
        return bounded(json.loads(text, object_pairs_hook=_once_each, parse_int=number, parse_float=number), name)
    except RecursionError:
        raise SetupError(f"{name} {TOO_DEEP}.") from None
    except ValueError as error:
        raise SetupError(f"{name} is not valid JSON: {error}") from None


def bounded(value: T, name: object) -> T:
    """Refuses what would overwhelm the code that walks it. With YAML's aliases, a few lines can."""
    level: list[Any] = [value]
    count = 0
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [each for each in level if isinstance(each, dict | list)]):
            return value
        if (count := count + sum(map(len, nested))) > MAX_VALUES:
            raise SetupError(f"{name} holds over {MAX_VALUES:,} values.")
        level = [item for each in nested for item in (each.values() if isinstance(each, dict) else each)]
    raise SetupError(f"{name} {TOO_DEEP}.")


def spelled(name: str) -> str:
    """`Max steps` and `max-steps` are `max_steps`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def respelled(table: Mapping[str, T], name: object) -> dict[str, T]:
    if len(found := {spelled(key): value for key, value in table.items()}) < len(table):
        raise SetupError(f"{name} gives {repeated(map(spelled, table))} twice, in different spellings.")
    return found


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"{repeated(name for name, _ in pairs)} is given twice")
    return found


def _not_text(name: object) -> SetupError:
    return SetupError(f"{name} is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8 text or CSV.")


def _toml_advice(text: str, error: str) -> str:
    """The line is not shown, as it may hold a password."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if re.search("[“”‘’„]", line):
        return " That line has curly quotes, and TOML takes only straight ones."
    return " Put a text with backslashes in single quotes, as in 'C:\\Users'." if "\\" in line else ""

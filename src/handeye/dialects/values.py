"""Reading one value out of a model's text, as data only. Whatever is wrong with it is a `ValueError`."""

import ast
import json
import math
import re
import warnings
from typing import Any

from handeye.core.actions import MAX_TEXT

MAX_DEPTH = 32
MAX_INTEGER = 10**100
MAX_LITERAL_PIECES = 1000

_JSON = json.JSONDecoder(strict=False)  # models put real line breaks inside strings
_LITERAL_PIECE = re.compile(r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|\s++|[\w.+-]{1,100}+|[][{}(),:]""", re.S)
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(text: str, start: int = 0) -> tuple[Any, int]:
    """The JSON value that begins at `start`, and where it ends."""
    try:
        value, end = _JSON.raw_decode(text, start)
    except json.JSONDecodeError as error:
        before = text[max(start, error.pos - 30) : error.pos]
        raise ValueError(f"invalid JSON after `{before}`: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError:
        raise ValueError("a number is too large") from None
    return storable(value), end


def read_json_or_literal(text: str, start: int = 0) -> tuple[Any, int]:
    """As `read_json`, also taking a Python dict, list or tuple of constants."""
    try:
        return read_json(text, start)
    except ValueError as not_json:
        end = _literal_end(text, start)
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
                value = ast.literal_eval(text[start:end])
        except (SyntaxError, ValueError, TypeError, ArithmeticError, MemoryError, RecursionError):
            raise not_json from None
        return storable(value), end


def _literal_end(text: str, start: int) -> int:
    """Where the bracket at `start` closes; `start` if it does not within bounds that are safe to compile."""
    depth, position = 0, start
    for _ in range(MAX_LITERAL_PIECES):
        piece = _LITERAL_PIECE.match(text, position, start + 2 * MAX_TEXT)
        if piece is None or depth > MAX_DEPTH:
            break
        depth += (text[position] in "{[(") - (text[position] in "}])")
        position = piece.end()
        if depth == 0:
            return position
    return start


def storable(value: Any, depth: int = 0) -> Any:
    """The value as plain JSON that can be written to a UTF-8 file and read back."""
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    match value:
        case dict() if all(isinstance(key, str) for key in value):
            return {storable(key): storable(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [storable(item, depth + 1) for item in value]
        case str() if _SURROGATE.search(value):
            raise ValueError("it holds half of a surrogate pair; write the character itself")
        case int() if abs(value) > MAX_INTEGER:
            raise ValueError("a number is too large")
        case float() if not math.isfinite(value):
            raise ValueError("numbers must be finite")
        case str() | int() | float() | None:
            return value
    raise ValueError("only JSON values are allowed")

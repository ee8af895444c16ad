"""A system prompt from a text file, or from a constant in someone's Python file, which is never run."""

import ast
import re
import warnings
from pathlib import Path

from handeye.core.errors import SetupError
from handeye.core.reading import read_text


def read_prompt(path: Path) -> str:
    """`path` is a text file, or `FILE.py:NAME`."""
    if not (match := re.fullmatch(r"(.+\.py)(?::(\w+))?", path.name)):
        return read_text(path)
    texts = _texts_in(source := path.with_name(match[1]))
    if match[2] not in texts:
        raise SetupError(
            f"Name a constant that is plain text, as in {source}:NAME. That file has: {', '.join(texts) or 'none'}. "
            "A prompt that code puts together must be saved as a text file first."
        )
    return texts[match[2]]


def _texts_in(path: Path) -> dict[str, str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            module = ast.parse(read_text(path))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not valid Python: {error}") from None
    texts = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))):
                texts[name] = text
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(ast.Constant(str(text)), "strip"), [])):
                texts[name] = text.strip()
            case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
                texts.pop(name, None)
    return texts

"""Tools that list, read and write the run's files, and reach nothing else. Their docstrings are for the model."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, StrictBool, StrictFloat, StrictInt

from handeye.core.errors import ActionFailed
from handeye.core.files import write_whole
from handeye.core.protocols import Effect
from handeye.core.reading import MAX_BYTES
from handeye.core.wording import quoted
from handeye.tools.documents import Document
from handeye.tools.formats import open_document
from handeye.tools.functions import Tool, Workspace

MAX_WRITTEN_BYTES = 5_000_000
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_UNWRITABLE = (".xls", ".xlsm", ".ods", ".doc", ".docx", ".pdf", ".png", ".jpg", ".jpeg", ".zip")


def list_files(workspace: Workspace, folder: str = ".", start: NonNegativeInt = 0) -> Effect:
    """List the files in the workspace, where attached files and downloads are."""
    if not (path := _inside(workspace, folder)).is_dir():
        raise ActionFailed(f"{quoted(folder)} is not a folder in the workspace.")
    return Document("\n".join(_entries(path, workspace.resolve()))).part(start)


def read_file(workspace: Workspace, path: str, start: NonNegativeInt = 0, find: str = "", encoding: str = "") -> Effect:
    """Read a text, CSV, XLSX, PDF or picture file in the workspace. Pictures and scanned pages come as images. \
A long file comes in parts: start is the character to begin at, and find skips to the next place with those words. \
For text that is not UTF-8, give its encoding, such as cp1252 or gb18030."""
    if not (file := _inside(workspace, path)).is_file():
        raise ActionFailed(f"{quoted(path)} is not a file in the workspace. list_files shows what is.")
    if (size := file.stat().st_size) > MAX_BYTES:
        raise ActionFailed(f"It has {size:,} bytes, and at most {MAX_BYTES // 10**6} MB can be read.")
    return open_document(file.read_bytes(), file.name, encoding).part(start, find)


def write_file(
    workspace: Workspace,
    path: str,
    text: str | None = None,
    rows: list[list[str | StrictBool | StrictInt | StrictFloat | None]] | None = None,
    overwrite: bool = False,
) -> str:
    """Write a file in the workspace. Give rows (lists of cells, with no formulas) for .csv, .tsv and .xlsx, and \
text for any other. For a spreadsheet choose .xlsx: only there do texts such as 007 or 1-2 stay text."""
    file = _inside(workspace, path)
    if file.exists() and not (overwrite and file.is_file()):
        advice = "Choose another name, or set overwrite." if file.is_file() else "It is not a file."
        raise ActionFailed(f"{quoted(path)} exists already. {advice}")
    suffix = Path(file.name.rstrip(". ").lower()).suffix  # Windows drops those at the end
    if suffix in _UNWRITABLE:
        raise ActionFailed(f"A {suffix} file cannot be written. Write text, .csv or .xlsx.")
    if suffix in (".xlsx", *_SEPARATORS):
        if rows is None or text:
            raise ActionFailed(f'For a {suffix} file give "rows" and no "text", as in [["Item", "Price"], ["Tea", 3]].')
        from handeye.tools.tables import as_csv, as_workbook

        data = as_workbook(rows) if suffix == ".xlsx" else as_csv(rows, _SEPARATORS[suffix])
    elif text is None or rows:
        raise ActionFailed('Give "text" and no "rows", or a name that ends in .csv, .tsv or .xlsx.')
    else:
        data = text.encode()
    if len(data) > MAX_WRITTEN_BYTES:
        raise ActionFailed(f"At most {MAX_WRITTEN_BYTES // 10**6} MB can be written.")
    write_whole(file, data)
    return f"Wrote {quoted(path)} ({len(data):,} bytes)."


def file_tools() -> list[Tool]:
    functions: list[Callable[..., Any]] = [list_files, read_file, write_file]
    tools = [Tool(function, read_only=function is not write_file) for function in functions]
    for tool in tools:
        tool.spec = tool.spec.model_copy(update={"confined": True})
    return tools


def _inside(workspace: Path, name: str) -> Path:
    """Where a name leads once all links are followed."""
    try:
        path = (workspace / name).resolve()
    except (OSError, ValueError, RuntimeError):
        raise ActionFailed(f"{quoted(name)} is not a usable path.") from None
    if not path.is_relative_to(workspace.resolve()):
        raise ActionFailed(f"{quoted(name)} leads out of the workspace. Give a path within it, such as notes/a.txt.")
    return path


def _entries(top: Path, workspace: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders.sort()
        for name in sorted([*files, *folders]):
            path = Path(folder, name)
            kind = "link" if path.is_symlink() else "folder" if name in folders else f"{path.stat().st_size:,} bytes"
            yield f"{path.relative_to(workspace).as_posix()} ({kind})"

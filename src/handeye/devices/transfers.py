"""Files on their way between a device and the run's workspace."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted

MAX_NAME_BYTES = 200
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(suggested: str) -> str:
    """A plain, visible file name on any system."""
    printable = "".join(character for character in suggested if character.isprintable())
    name = re.sub(r'[<>:"/\\|?*]', "_", printable).strip(". ").lstrip("-") or "download"
    if len(name.encode()) > MAX_NAME_BYTES:
        suffix = Path(name).suffix[:10]
        name = name.encode()[: MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    return f"_{name}" if _RESERVED_ON_WINDOWS.match(name) else name


def candidate_names(suggested: str) -> Iterator[str]:
    """Safe names to try in turn, so that nothing is overwritten."""
    stem, suffix = posixpath.splitext(name := safe_name(suggested))
    return itertools.chain([name], (f"{stem} ({number}){suffix}" for number in itertools.count(2)))


def uploadable(workspace: Path, names: Sequence[str]) -> list[Path]:
    paths = []
    for name in names:
        try:
            path = (workspace / name).resolve()
            allowed = path.is_relative_to(workspace.resolve()) and path.is_file()
        except (OSError, ValueError, RuntimeError):
            allowed = False
        if not allowed:
            files = (file.relative_to(workspace).as_posix() for file in workspace.rglob("*") if file.is_file())
            present = ", ".join(map(quoted, itertools.islice(files, 30))) or "nothing"
            raise ActionFailed(f"{quoted(name)} is not a file in the workspace, which holds: {present}.")
        paths.append(path)
    return paths

"""An evaluation's folder: what was asked, and one line for each finished episode, so that it can be resumed."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from handeye.core.errors import SetupError
from handeye.core.files import DRAFT_PREFIX, make_private_folder, write_whole
from handeye.evaluation.scores import Result

FORMAT = 1
MANIFEST_FILE = "manifest.json"
RESULTS_FILE = "results.jsonl"
_OWN_FILES = (".gitignore", ".lock", DRAFT_PREFIX)  # all that a kill at the very start can leave


@contextlib.contextmanager
def claim(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    """Start an evaluation in a new folder, or go on with the same one, keeping other commands out meanwhile."""
    path = folder / MANIFEST_FILE
    wanted = json.loads(json.dumps({"format": FORMAT} | manifest))
    try:
        if not path.exists():
            if folder.exists() and not all(entry.name.startswith(_OWN_FILES) for entry in folder.iterdir()):
                raise SetupError(f"{folder} holds other files. Give --out a new or empty folder.")
            make_private_folder(folder)
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise SetupError(f"Another evaluation is running in {folder}.") from None
    except OSError as error:
        raise SetupError(f"Cannot use {folder}: {error.strerror}.") from None
    with lock:
        if not path.exists():
            write_whole(path, json.dumps(wanted, indent=1, ensure_ascii=False))
        try:
            stored = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise SetupError(f"{path} is damaged.") from None
        if changed := [name for name in wanted if stored.get(name) != wanted[name]]:
            differences = "; ".join(f"{name} was {stored.get(name)!r}, now {wanted[name]!r}" for name in changed)
            raise SetupError(f"{folder} holds an evaluation with other settings: {differences}. Give another --out.")
        yield


def read_results(folder: Path) -> list[Result]:
    """Also drops a last line that a kill has torn, so that the next one starts cleanly."""
    with (folder / RESULTS_FILE).open("a+b") as log:
        log.seek(0)
        whole = log.read().rpartition(b"\n")[0]
        log.truncate(len(whole) + bool(whole))
    try:
        return [Result.model_validate_json(line) for line in whole.splitlines() if line.strip()]
    except ValidationError:
        raise SetupError(f"{folder / RESULTS_FILE} is damaged.") from None


def append_result(folder: Path, result: Result) -> None:
    with (folder / RESULTS_FILE).open("ab") as log:
        log.write(result.model_dump_json().encode() + b"\n")

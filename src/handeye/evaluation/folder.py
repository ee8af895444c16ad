"""A job's folder: what was asked, and one line for each finished piece of work, so that it can be resumed."""

import contextlib
import json
import secrets
from collections.abc import Container, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from handeye.core.errors import SetupError
from handeye.core.files import DRAFT_PREFIX, make_private_folder, write_whole
from handeye.core.locks import acquire
from handeye.core.wording import quoted, shortened

FORMAT = 1
MANIFEST_FILE = "manifest.json"
RESULTS_FILE = "results.jsonl"
MAY_CHANGE = "circumstances"  # the key of what a manifest only records
_OWN_FILES = (".gitignore", ".lock", DRAFT_PREFIX)  # all that a kill at the very start can leave
# A key of each kind's manifest. The first that is there counts, since a training has stages and a data job a suite.
_KINDS = {"training": "training", "stage": "data", "suite_version": "evaluation"}

Line = TypeVar("Line", bound=BaseModel)


def new_name(kind: str) -> str:
    return f"{kind}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def kind_of(manifest: Container[str]) -> str | None:
    return next((kind for key, kind in _KINDS.items() if key in manifest), None)


@contextlib.contextmanager
def claim(folder: Path, manifest: dict[str, Any], job: str = "an evaluation") -> Iterator[None]:
    """Start a job in a new folder, or go on with the same one, keeping other commands out meanwhile."""
    path = folder / MANIFEST_FILE
    wanted = json.loads(json.dumps({"format": FORMAT} | manifest))
    try:
        if not path.exists():
            if folder.exists() and not all(entry.name.startswith(_OWN_FILES) for entry in folder.iterdir()):
                raise SetupError(f"{folder} holds other files. Give --out a new or empty folder.")
            make_private_folder(folder)
        lock = acquire(FileLock(folder / ".lock"))
    except Timeout:
        raise SetupError(f"Another {job.partition(' ')[2]} is running in {folder}.") from None
    except OSError as error:
        raise SetupError(f"Cannot use {folder}: {error.strerror}.") from None
    with lock:
        if not path.exists():
            write_whole(path, json.dumps(wanted, indent=1, ensure_ascii=False))
        try:
            stored = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise SetupError(f"{path} is damaged.") from None
        if changed := "; ".join(changes(stored, wanted)):
            raise SetupError(f"{folder} holds {job} with other settings: {changed}. Give another --out.")
        try:
            yield
        except SetupError:
            # Nothing was done, so the folder is free for the same command with its mistake mended.
            if all(entry.name.startswith((*_OWN_FILES, MANIFEST_FILE)) for entry in folder.iterdir()):
                path.unlink()
            raise


def differing(one: Mapping[str, Any], other: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """The name and the two values of each thing in which two manifests differ."""
    for name in {**other, **one}:
        first, second = one.get(name), other.get(name)
        if name == MAY_CHANGE or first == second:
            continue
        if isinstance(first, dict) and isinstance(second, dict):
            prefix = "" if name == "settings" else f"{name} of "
            yield from ((prefix + inner, a, b) for inner, a, b in differing(first, second))
        else:
            yield name, _shown(first), _shown(second)


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [f"{name} was {before}, now {after}" for name, before, after in differing(old, new)]


def _shown(value: object) -> str:
    return "not set" if value is None else shortened(quoted(value), 200)


def read_lines(folder: Path, kind: type[Line]) -> Iterator[Line]:
    """Only reads, so the job may still be running."""
    if not (path := folder / RESULTS_FILE).exists():
        return
    with path.open("rb") as log:
        for number, line in enumerate(log, 1):
            try:
                if line.endswith(b"\n") and line.strip():
                    yield kind.model_validate_json(line)
            except ValidationError:
                raise SetupError(f"Line {number} of {path} is damaged.") from None


def drop_torn_line(folder: Path) -> None:
    """Of a kill or a full disk, so that the next line starts cleanly."""
    with (folder / RESULTS_FILE).open("a+b") as log:
        log.seek(0)
        log.truncate(sum(len(line) for line in log if line.endswith(b"\n")))


def append_line(folder: Path, line: BaseModel) -> None:
    fields = line.model_dump(mode="json")
    try:
        with (folder / RESULTS_FILE).open("ab") as log:
            # Half of an emoji, from a page or a model, has no UTF-8 form.
            log.write(json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n")
    except OSError:
        drop_torn_line(folder)  # a full disk may have room again for the next line
        raise

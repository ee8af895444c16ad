"""All that bears on a score, in a form that can be compared and run again."""

import hashlib
import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import JsonValue, ValidationError

from handeye.assembly.prompts import read_prompt
from handeye.assembly.resuming import GO_WITH
from handeye.assembly.settings import Settings
from handeye.core.base import Frozen, explain, listed
from handeye.core.errors import SetupError
from handeye.core.reading import read_text
from handeye.core.suites import Published
from handeye.evaluation.folder import kind_of
from handeye.models.cards import located

FORMAT = 2
SAMPLES, SAMPLE_BYTES = 1000, 4096
_OF_THIS_MACHINE = {"runs_dir", "relay_dir", "browser_path", "headless"}
_NOT_HASHED = _OF_THIS_MACHINE | {"system_prompt", "profile"}
_CHECKPOINT = ("*.safetensors", "*config.json", "chat_template.*", "tokenizer.json")
_OF_THE_SUITE = ("max_steps", "device")  # unless they are given

Protocol = Literal["handeye", "published"]


class Circumstances(Frozen):
    """What may change while an evaluation is resumed."""

    places: dict[str, JsonValue] = {}  # noqa: RUF012 - settings that say where a server, device or file is
    system: str = ""


class Manifest(Frozen):
    format: int = FORMAT
    handeye: str
    suite: str
    suite_version: str
    tasks: tuple[str, ...] = ()
    episodes: int
    protocol: Protocol = "handeye"
    settings: dict[str, JsonValue]
    contents: dict[str, str] = {}  # noqa: RUF012 - a hash of each file and of the tools' descriptions
    objects: tuple[str, ...] = ()  # the settings that were given as Python objects
    published: Published | None = None
    circumstances: Circumstances = Circumstances()

    def as_config(self) -> dict[str, Any]:
        job = self.model_dump(include={"suite", "tasks", "episodes", "protocol"})
        return job | self.settings | self.circumstances.places


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(read_text(path))
        if kind_of(fields) != "evaluation":
            raise SetupError(f"{path} is not the manifest of an evaluation.")
        if fields["format"] != FORMAT:
            raise SetupError(f"{path} has format {fields['format']}, and this handeye reads format {FORMAT}.")
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise SetupError(f"{path} is damaged: {explain(error)}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SetupError(f"{path} is damaged: it is not a manifest.") from None


def scored(settings: Settings) -> dict[str, JsonValue]:
    """The settings whose values bear on the score."""
    return {name: value for name, value in _stored(settings).items() if not _is_place(settings, name)}


def contents(settings: Settings) -> dict[str, str]:
    """A file counts by what is in it, wherever it is."""
    files = {name: _paths(value) for name, value in settings if name not in _NOT_HASHED}
    found: dict[str, object] = {name: list(map(_content, paths)) for name, paths in files.items() if paths}
    if settings.system_prompt:
        found["system_prompt"] = read_prompt(settings.system_prompt)
    for role in GO_WITH:
        if (name := getattr(settings, role)) and os.path.isdir(folder := Path(located(name))):  # noqa: PTH112 - any name
            found[role] = [_sampled(file) for pattern in _CHECKPOINT for file in sorted(folder.glob(pattern))]
    return {name: digest(content) for name, content in found.items()}


def circumstances(settings: Settings) -> Circumstances:
    places = {name: value for name, value in _stored(settings).items() if _is_place(settings, name)}
    for name in places:
        if paths := [str(path.absolute()) for path in _paths(getattr(settings, name))]:
            places[name] = [*paths] if isinstance(places[name], list) else paths[0]
    system = f"Python {platform.python_version()}, playwright {version('playwright')}, {platform.platform()}"
    return Circumstances(places=places, system=system)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _stored(settings: Settings) -> dict[str, JsonValue]:
    left_out = _OF_THIS_MACHINE | {name for name in _OF_THE_SUITE if name not in settings.model_fields_set}
    values = settings.model_dump(mode="json", exclude=left_out, exclude_none=True)
    return {name: value for name, value in values.items() if value != []}


def _is_place(settings: Settings, name: str) -> bool:
    return name.endswith("base_url") or name in ("device", "attach") or bool(_paths(getattr(settings, name)))


def _paths(value: object) -> list[Path]:
    return [each for each in listed(value) if isinstance(each, Path)]


def _content(path: Path) -> str:
    total = hashlib.sha256()
    try:
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with file.open("rb") as opened:
                total.update(hashlib.file_digest(opened, "sha256").digest())
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    return total.hexdigest()


def _sampled(path: Path) -> str:
    """Weights are too large to read for this, and training changes them throughout."""
    total, size = hashlib.sha256(), path.stat().st_size
    with path.open("rb") as file:
        for start in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
            file.seek(start)
            total.update(file.read(SAMPLE_BYTES))
    return total.hexdigest()

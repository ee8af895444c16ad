"""Loads the apps and their tasks: ours, those of installed packages, and those in a user's files."""

import gc
import hashlib
import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from handeye.core.errors import SetupError

# A screen is thousands of short-lived objects. At Python's default of 700, a quarter of all time goes on tracing them.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_PYTHONS_OWN = 700 if sys.version_info < (3, 13) else 2000

_additions: set[str] = set()


def additions() -> list[str]:
    """What has been loaded besides our own apps, each with its version or the hash of its file."""
    return sorted(_additions)


def load(files: Iterable[Path] = ()) -> None:
    _load_installed()
    for path in files:
        if path.is_dir() and not any(path.glob("*.json")):
            raise SetupError(f"{path} holds no declared apps or tasks, which are JSON files.")
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            _load_file(file.resolve())


@cache
def _load_installed() -> None:
    _collect_less_often()
    package = importlib.import_module("handeye.sandbox.apps")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    for point in entry_points(group="handeye.sandbox"):
        try:
            point.load()
        except Exception as error:
            raise SetupError(f"Cannot load the sandbox apps {point.value}: {type(error).__name__}: {error}") from error
        _additions.add(f"{point.value} {point.dist.version if point.dist else ''}")


def _collect_less_often() -> None:
    if gc.get_threshold()[0] == _PYTHONS_OWN:  # a program that has chosen a threshold keeps it
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@cache
def _load_file(path: Path) -> None:
    if path.suffix.lower() == ".json":
        from handeye.sandbox.declared.loading import install, read

        install(read(path))
    else:
        _run_file(path)
    _additions.add(f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()[:16]}")


def _run_file(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(f"handeye_sandbox.{path.stem}", path)
    if not (spec and spec.loader and path.is_file()):
        raise SetupError(f"{path} is not a Python file.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise SetupError(f"Cannot load {path}: {type(error).__name__}: {error}") from error

"""Puts a declaration among the sandbox's apps and templates."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.reading import read_text
from handeye.sandbox.app import APPS, App
from handeye.sandbox.declared.format import Declaration, DeclaredTask, Pick
from handeye.sandbox.declared.posing import Posing
from handeye.sandbox.declared.screens import Screens
from handeye.sandbox.declared.tables import Rows
from handeye.sandbox.records import KINDS
from handeye.sandbox.tasks.subtask import Scene, Subtask
from handeye.sandbox.tasks.templates import TEMPLATES, Graph, Tag, Template
from handeye.sandbox.world import SEEDERS


def read(path: Path) -> Declaration:
    try:
        return Declaration.model_validate_json(read_text(path))
    except ValidationError as error:
        raise SetupError(f"Cannot load {path}: {explain(error)}") from None


def install(declaration: Declaration) -> list[Template]:
    name, screens = declaration.name, None
    if declared := declaration.app:
        if any(declared.title.casefold() in map(str.casefold, app.title) for app in APPS.values()):
            raise SetupError(f"There is already an app with the title {declared.title}.")
        app = App(name, (declared.title, declared.title), declared.icon, declared.hue, tuple(declaration.devices))
        screens = Screens(app, {table.name: Rows.declare(name, table) for table in declared.tables})
        for rows in screens.tables.values():
            app.seed(rows.kind)(rows.seed)
    graph = Graph(name, declaration.devices)

    def declare(task: DeclaredTask) -> Template:
        def build(scene: Scene) -> Subtask:
            # The file has one language. Nothing is seeded yet, so the whole world can still follow it.
            scene.world.variant = replace(scene.world.variant, language=declaration.language)
            return Posing(scene, screens).subtask(task, declaration.helpers)

        build.__name__ = task.name
        graph.task(*_tags(task))(build)
        return TEMPLATES[f"{name}.{task.name}"]

    return [declare(task) for task in declaration.tasks]


@contextlib.contextmanager
def on_trial(declaration: Declaration) -> Iterator[list[Template]]:
    """Installed only meanwhile. An app shows on every launcher of this process, so try one at a time."""
    registries: list[dict[Any, Any]] = [APPS, KINDS, SEEDERS, TEMPLATES]
    before = [dict(registry) for registry in registries]
    try:
        yield install(declaration)
    finally:
        for registry, entries in zip(registries, before, strict=True):
            registry.clear()
            registry.update(entries)


def _tags(task: DeclaredTask) -> list[Tag]:
    picks = [entry for entry in task.start if isinstance(entry, Pick)]
    holds: dict[Tag, object] = {
        "question": task.answer,
        "ranking": any(pick.most or pick.least for pick in picks),
        "several-targets": any(pick.every for pick in picks),
    }
    return [tag for tag, condition in holds.items() if condition]

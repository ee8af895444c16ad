"""Paths, folders and names, and what a task demands of them."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from handeye.sandbox.records import File, Folder
from handeye.sandbox.tasks.effects import Change
from handeye.sandbox.ui.ui import Invalid
from handeye.sandbox.world import World

MAX_NAME = 80  # characters
MAX_NAME_BYTES = 255
_FORBIDDEN = re.compile(r'[/\\:*?"<>|]')


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ending(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


def is_within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def folders(world: World) -> list[str]:
    """All of them, beginning with the home folder, whose path is empty."""
    found = {""}
    for path in [*(file.folder for file in world[File]), *(folder.path for folder in world[Folder])]:
        while path not in found:
            found.add(path)
            path = parent(path)
    return sorted(found, key=lambda path: path.split("/"))


def folder_options(world: World) -> dict[str, str]:
    return {path: path or world.t("Home", "主目录") for path in folders(world)}


def free_path(world: World, folder: str, name: str, old: str = "", control: str = "name") -> str:
    """The path for a typed name, or else `Invalid` under `control`. `old` is the path that it takes the place of."""
    t, path = world.t, join(folder, name)
    if not name.strip(". ") or not name.isprintable() or _FORBIDDEN.search(name):
        signs = '/ \\ : * ? " < > |'
        raise Invalid(control, t(f"Enter a name without {signs}", f"请输入名称，不能包含 {signs}"))
    if len(name) > MAX_NAME or len(name.encode()) > MAX_NAME_BYTES:
        raise Invalid(control, t("This name is too long", "名称过长"))
    taken = {*folders(world), *(file.path for file in world[File])} - {old}
    if path.casefold() in map(str.casefold, taken):
        raise Invalid(control, t(f"“{name}” already exists there", f"该位置已有“{name}”"))
    return path


def relocate(world: World, old: str, new: str | None) -> None:
    """Move a file or a whole folder; without `new`, delete it."""
    rows: list[File | Folder] = [*world[File], *world[Folder]]
    for row in rows:
        if is_within(row.path, old):
            if new is None:
                world.remove(row)
            else:
                world.update(row, path=new + row.path.removeprefix(old))
    if parent(old) not in folders(world):
        world.add(Folder(path=parent(old)))


def move(world: World, path: str, folder: str) -> None:
    if is_within(folder, path):
        raise Invalid("folder", world.t("A folder cannot be moved into itself", "不能把文件夹移到它自身里"))
    relocate(world, path, free_path(world, folder, name_of(path), path, "folder"))


def write(world: World, path: str, text: str) -> File:
    data = text.encode(errors="replace")
    old = world[File].where(path=path)
    return world.update(old[0], data=data) if old else world.add(File(path=path, data=data))


class OnDisk:
    """An effect: what lies at these paths in the end. That is some bytes, text that passes a test, or nothing.

    It goes by paths, not records, so it holds alike whether a file was changed in an app or replaced by a script.
    """

    def __init__(self, wanted: Mapping[str, bytes | Callable[[str], bool] | None]) -> None:
        self._wanted = wanted

    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        before, after = ({file.path: file.data for file in world[File]} for world in (first, last))
        for path, wanted in self._wanted.items():
            data = after.get(path)
            if not (data is not None and wanted(data.decode(errors="replace")) if callable(wanted) else data == wanted):
                return False
        for change in [change for change in open_changes if change.kind is File]:
            paths = [file.path for world in (first, last) if (file := world[File].get(change.id))]
            if all(path in self._wanted or before.get(path) == after.get(path) for path in paths):
                open_changes.remove(change)
        return True


def moved(targets: Mapping[File, str]) -> OnDisk:
    return OnDisk({file.path: None for file in targets} | {path: file.data for file, path in targets.items()})

"""What the editor and the spreadsheet share: each works on its own copy of a file, until that is saved."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from handeye.sandbox.app import View, app_of
from handeye.sandbox.apps.files import disk
from handeye.sandbox.records import File, Record, record
from handeye.sandbox.ui.kit import button, empty, icon, icon_button, item, row, sheet, text
from handeye.sandbox.ui.node import Child, Handler, Node, Popup
from handeye.sandbox.ui.ui import UI
from handeye.sandbox.world import World

MAX_UNDO = 20
MAX_ROWS = 70  # in a list of files


@dataclass(frozen=True)
class Format:
    view: View  # takes the file's `path`
    icon: str


FORMATS: dict[str, Format] = {}  # by a file name's ending


@record
class OpenCopy(Record):
    """Unsaved changes outlast the screen, and come back when the file is opened again."""

    incidental = True
    file: int
    text: str
    saved: str  # as it was last read or written; the file may have changed since
    earlier: tuple[str, ...] = ()


@record
class Saving(Record):
    """On which kind of device a text was saved, for tasks that say where."""

    incidental = True
    path: str
    text: str
    device: str


class Copy:
    def __init__(self, world: World, path: str) -> None:
        self._world = world
        self.file = file = world[File].first(path=path)
        kept = world[OpenCopy].where(file=file.id)
        self._row = kept[0] if kept else OpenCopy(file=file.id, text=file.text, saved=file.text)

    @property
    def text(self) -> str:
        return self._row.text

    @property
    def is_dirty(self) -> bool:
        return self._row.text != self._row.saved

    def edit(self, text: str) -> None:
        if text != self.text:
            self._set(text=text, earlier=(*self._row.earlier, self.text)[-MAX_UNDO:])

    def undo(self) -> None:
        if earlier := self._row.earlier:
            self._set(text=earlier[-1], earlier=earlier[:-1])

    def save(self) -> None:
        self.file = disk.write(self._world, self.file.path, self.text)
        self._set(saved=self.text)

    def reload(self) -> None:
        self._set(text=self.file.text, saved=self.file.text, earlier=())

    def _set(self, **changes: object) -> None:
        self._row = self._world.update(self._row if self._row.id else self._world.add(self._row), **changes)


def open_file(ui: UI, path: str) -> None:
    """In the app for its format."""
    if not (copy := Copy(ui.world, path)).is_dirty:
        copy.reload()
    ui.go(FORMATS[disk.ending(path)].view, path=path)


def shelf(ui: UI, view: View, new: str, kind: str, blank: str = "") -> Node:
    """An app's first screen: the files that it opens. `new` labels the button that makes one with the ending `kind`."""
    t, search = ui.t, ui.search()
    unsaved = {copy.file for copy in ui.world[OpenCopy] if copy.text != copy.saved}
    rows = [
        row(
            file.name,
            file.folder or t("Home", "主目录"),
            on=partial(open_file, ui, file.path),
            key=file.path,
            lead=icon(format.icon, "accent"),
            trail=file.id in unsaved and t("Unsaved changes", "有未保存的更改"),
        )
        for file in sorted(ui.world[File], key=lambda file: file.name.casefold())
        if (format := FORMATS.get(disk.ending(file.path)))
        and format.view is view
        and ui["search"].strip().casefold() in file.name.casefold()
    ]
    create = _naming(ui, new, t("Create", "创建"), "Documents", "", kind, partial(_create, ui, blank))
    return ui.page(app_of(view).named(ui.world), paged(ui, rows), header=search, main=("plus", new, create))


def paged(ui: UI, rows: list[Node]) -> Child:
    if not rows:
        return empty("folder-open", ui.t("No files", "没有文件"))
    count = ui.get("shown", MAX_ROWS)
    more = button(ui.t("Show more", "显示更多"), partial(ui.set, "shown", count + MAX_ROWS), "plain")
    return rows[:count], len(rows) > count and more


class Commands:
    """The File menu, with its shortcuts and the Save button."""

    def __init__(self, ui: UI, copy: Copy) -> None:
        t, file = ui.t, copy.file
        self._ui, self._copy = ui, copy
        self.title = file.name + " •" * copy.is_dirty
        save_as = t("Save as", "另存为")
        self._save_as = _naming(
            ui, save_as, t("Save", "保存"), file.folder, file.name, disk.ending(file.path), self._fork
        )
        self._reload: Handler = copy.reload
        self._close: Handler = ui.back
        if copy.is_dirty:
            question = t("Reload and lose your unsaved changes?", "重新载入并放弃未保存的更改？")
            self._reload, self._close = ui.confirm(question, t("Reload", "重新载入"), copy.reload), Popup(self._closing)
        self.shortcuts: dict[str, Handler] = {
            "ctrl+s": self._save,
            "ctrl+shift+s": self._save_as,
            "ctrl+r": self._reload,
            "ctrl+w": self._close,
            "ctrl+z": copy.undo,
        }

    def buttons(self) -> list[Node]:
        t = self._ui.t
        undo = icon_button("undo-2", t("Undo", "撤销"), self._copy.undo)
        return [undo, icon_button("save", t("Save", "保存"), self._save)]

    def menu(self) -> list[Node]:
        t = self._ui.t
        return [
            command(self._ui, t("Save", "保存"), self._save, "Ctrl+S"),
            command(self._ui, t("Save as…", "另存为…"), self._save_as, "Ctrl+Shift+S"),
            command(self._ui, t("Reload from disk", "从磁盘重新载入"), self._reload, "Ctrl+R"),
            command(self._ui, t("Close", "关闭"), self._close, "Ctrl+W"),
        ]

    def _save(self) -> None:
        self._copy.save()
        self._ui.world.add(Saving(path=self._copy.file.path, text=self._copy.text, device=self._ui.interface.kind))
        self._ui.toast(self._ui.t("Saved", "已保存"))

    def _fork(self, path: str) -> None:
        words = self._copy.text
        self._copy.reload()
        self._ui.back()
        _create(self._ui, words, path)

    def _closing(self) -> Node:
        t, name = self._ui.t, self._copy.file.name

        def closing(first: Callable[[], None]) -> None:
            first()
            self._ui.back()

        buttons = [
            button(t("Cancel", "取消"), lambda: None, "plain"),
            button(t("Don't save", "不保存"), partial(closing, self._copy.reload), "plain"),
            button(t("Save", "保存"), partial(closing, self._save), "primary small"),
        ]
        return sheet(t("Save your changes?", "要保存更改吗？"), text(name, "dim"), buttons)


def command(ui: UI, label: str, on: Handler, chord: str = "") -> Node:
    return item(label, on, hint=chord * ui.wide)


def _create(ui: UI, words: str, path: str) -> None:
    disk.write(ui.world, path, words)
    ui.world.add(Saving(path=path, text=words, device=ui.interface.kind))
    open_file(ui, path)


def _naming(ui: UI, title: str, verb: str, folder: str, name: str, kind: str, on: Callable[[str], None]) -> Popup:
    def body() -> Child:
        where = ui.choice("folder", ui.t("Folder", "文件夹"), disk.folder_options(ui.world), folder)
        return ui.field("name", ui.t("Name", "名称"), name, enter=verb), where

    def done() -> None:
        typed = ui.required("name")
        is_complete = FORMATS.get(disk.ending(typed)) == FORMATS[kind]
        on(disk.free_path(ui.world, ui["folder"], typed if is_complete else f"{typed}.{kind}"))

    return ui.dialog(title, body, verb, done)

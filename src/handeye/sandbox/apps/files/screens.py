"""Browsing folders, the gallery and the viewer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from handeye.sandbox.apps.files import disk
from handeye.sandbox.apps.files.copies import FORMATS, open_file, paged
from handeye.sandbox.apps.files.data import app
from handeye.sandbox.records import File, Folder
from handeye.sandbox.ui.kit import box, button, empty, icon, icon_button, image, item, line, menu, pair, row, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI, Invalid
from handeye.sandbox.world import Gone, World

PICTURES = ("svg", "png", "jpg", "jpeg")
_ICONS = {"zip": "file-archive", "mp3": "file-music"}
_ORDERS: dict[str, tuple[str, str, Callable[[File], Any]]] = {
    "name": ("Name", "名称", lambda file: 0),
    "type": ("Type", "类型", lambda file: disk.ending(file.path)),
    "largest": ("Largest", "从大到小", lambda file: -len(file.data)),
    "smallest": ("Smallest", "从小到大", lambda file: len(file.data)),
}


@app.screen
def browse(ui: UI, folder: str = "") -> Node:
    t, world, folders = ui.t, ui.world, disk.folders(ui.world)
    if folder not in folders:
        raise Gone(folder)
    header = [
        ui.search(t("Search in this folder", "在此文件夹中搜索")),
        ui.tabs("order", {name: t(english, chinese) for name, (english, chinese, _) in _ORDERS.items()}, css="chips"),
    ]
    query = ui["search"].strip().casefold()

    def shows(path: str) -> bool:
        if path == folder or not query:
            return path != folder and disk.parent(path) == folder
        return disk.is_within(path, folder) and query in disk.name_of(path).casefold()

    def entry(path: str, detail: str, lead: Node, on: Callable[[], None], **fields: Any) -> Node:
        options = menu(partial(_options, ui, path))
        more = icon_button("ellipsis-vertical", t("More", "更多"), options, key=f"More {path}")
        detail += f" · {disk.parent(path)}" * bool(query and disk.parent(path))
        name = disk.name_of(path)
        return row(name, detail, on=on, hold=options, key=path, lead=lead, trail=more, carries=path, **fields)

    def folder_entry(path: str) -> Node:
        count = sum(disk.parent(each) == path for each in [*folders, *(file.path for file in files)])
        detail = t(f"{count} item{'s' * (count != 1)}", f"{count} 项")
        lead = box(icon("folder", "filled accent"), css="kind")
        return entry(path, detail, lead, ui.to(browse, folder=path), drop=partial(_drop, ui, path))

    def create() -> None:
        world.add(Folder(path=disk.free_path(world, folder, ui.required("name"))))

    files = sorted(world[File], key=lambda file: (_ORDERS[ui["order"]][2](file), file.name.casefold()))
    rows = [folder_entry(path) for path in folders if shows(path)]
    rows += [entry(file.path, _size(file), _lead(file), _opener(ui, file)) for file in files if shows(file.path)]
    new, verb = t("New folder", "新建文件夹"), t("Create", "创建")
    naming = ui.dialog(new, lambda: ui.field("name", t("Name", "名称"), enter=verb), verb, create)
    return ui.page(
        folder.replace("/", " › ") or app.named(world),
        paged(ui, rows),
        header=line(header) if ui.wide else header,
        actions=[
            icon_button("folder-plus", new, naming),
            not folder and icon_button("images", t("Gallery", "图库"), ui.to(gallery)),
        ],
    )


@app.screen
def gallery(ui: UI) -> Node:
    shown = _pictures(ui.world)
    albums = {"": ui.t("All", "全部")} | {file.folder: disk.name_of(file.folder) for file in shown if file.folder}
    header = ui.tabs("album", albums, css="chips")

    def tile(file: File) -> Node:
        fields: dict[str, Any] = {"on": _opener(ui, file), "hold": menu(partial(_options, ui, file.path))}
        name = text(file.name, "small clip centre")
        return box(_lead(file), name, css="tile stack", role="listitem", key=file.path, **fields)

    tiles = [tile(file) for file in shown if ui["album"] in ("", file.folder)]
    grid = box(paged(ui, tiles), css="grid", style=f"--cell: {140 if ui.wide else 100}px")
    return ui.page(ui.t("Gallery", "图库"), grid, header=header, css="pad")


@app.screen
def viewer(ui: UI, path: str) -> Node:
    t, file = ui.t, ui.world[File].first(path=path)
    facts = pair(t("Folder", "位置"), file.folder or t("Home", "主目录")), pair(t("Size", "大小"), _size(file))
    actions = ui.more(partial(_options, ui, path))
    if disk.ending(path) not in PICTURES:
        nothing = empty("file", t("There is no preview for this kind of file", "无法预览此类文件"))
        return ui.page(file.name, nothing, facts, actions=actions)
    album = [each.path for each in _pictures(ui.world) if each.folder == file.folder]
    place = album.index(path)

    def turn(to: int) -> None:
        ui.back()
        ui.go(viewer, path=album[to])

    footer = [
        button(t("Previous", "上一张"), partial(turn, place - 1) if place else None, "small"),
        text(f"{place + 1} / {len(album)}", "grow centre dim"),
        button(t("Next", "下一张"), partial(turn, place + 1) if place + 1 < len(album) else None, "small"),
    ]
    shown = image(file)
    shown.key = "picture"
    return ui.page(file.name, box(shown, css="pad"), facts, actions=actions, footer=footer)


def _pictures(world: World) -> list[File]:
    return sorted((file for file in world[File] if disk.ending(file.path) in PICTURES), key=lambda file: file.path)


def _opener(ui: UI, file: File) -> Callable[[], None]:
    return partial(open_file, ui, file.path) if disk.ending(file.path) in FORMATS else ui.to(viewer, path=file.path)


def _lead(file: File) -> Node:
    kind = disk.ending(file.path)
    if kind in PICTURES:
        return Node("image", markup=image(file).markup)
    return box(icon(FORMATS[kind].icon if kind in FORMATS else _ICONS.get(kind, "file"), "dim"), css="kind")


def _size(file: File) -> str:
    return f"{len(file.data)} B" if len(file.data) < 1000 else f"{len(file.data) / 1000:,.1f} KB"


def _options(ui: UI, path: str) -> Child:
    t, world, name = ui.t, ui.world, disk.name_of(path)
    rename, move, delete = t("Rename", "重命名"), t("Move", "移动"), t("Delete", "删除")

    def renamed() -> None:
        disk.relocate(world, path, disk.free_path(world, disk.parent(path), ui.required("name"), path))

    def destination() -> Node:
        return ui.choice("folder", t("To folder", "目标文件夹"), disk.folder_options(world), disk.parent(path))

    title = t("New name", "新名称")
    renaming = ui.dialog(title, lambda: ui.field("name", t("Name", "名称"), name, enter=rename), rename, renamed)
    moving = ui.dialog(f"{move} “{name}”", destination, move, lambda: _move(ui, path, ui["folder"]))
    question, warning = t(f"Delete “{name}”?", f"删除“{name}”？"), t("This cannot be undone.", "此操作无法撤销。")
    return [
        item(rename, renaming, "pencil"),
        item(t("Move to…", "移动到…"), moving, "folder-input"),
        item(delete, ui.confirm(question, delete, partial(disk.relocate, world, path, None), warning), "trash-2"),
    ]


def _move(ui: UI, path: str, folder: str) -> None:
    disk.move(ui.world, path, folder)
    name = disk.name_of(folder) or ui.t("Home", "主目录")
    ui.toast(ui.t(f"Moved to {name}", f"已移到“{name}”"))


def _drop(ui: UI, folder: str, path: str) -> None:
    if ui.world[File].where(path=path) or path in disk.folders(ui.world):  # other apps' things can be dragged too
        try:
            _move(ui, path, folder)
        except Invalid as problem:
            ui.toast(problem.message)

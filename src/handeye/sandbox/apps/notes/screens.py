"""Notes' screens."""

from functools import partial
from typing import Any

from handeye.sandbox import dates
from handeye.sandbox.apps.notes.data import Note, NoteFolder, app
from handeye.sandbox.ui.kit import box, button, empty, heading, icon, icon_button, item, line, menu, row, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI, Invalid


@app.screen
def all_notes(ui: UI) -> Node:
    t = ui.t
    search = ui.search(t("Search notes", "搜索备忘录"))
    order = ui.tabs("order", [t("Recent", "最近编辑"), t("By title", "按标题")], css="chips")
    query = ui["search"].strip().casefold()
    found = [note for note in ui.world[Note] if query in f"{note.title}\n{note.content}".casefold()]
    return ui.page(
        app.named(ui.world),
        _listing(ui, found, by_title=ui["order"] == "By title"),
        header=[search, order],
        main=("square-pen", t("New note", "新建备忘录"), ui.to(editor)),
        actions=[
            icon_button("list-checks", t("New checklist", "新建清单"), ui.to(editor, checklist=True)),
            icon_button("folder", t("Folders", "文件夹"), ui.to(folders)),
        ],
        shortcuts={"ctrl+n": ui.to(editor)},
    )


@app.screen
def folders(ui: UI) -> Node:
    t, world = ui.t, ui.world

    def create() -> None:
        name = ui.required("name")
        if any(each.name.casefold() == name.casefold() for each in world[NoteFolder]):
            raise Invalid("name", t("There is already such a folder", "已有同名文件夹"))
        world.add(NoteFolder(name=name))

    def entry(each: NoteFolder) -> Node:
        count = str(len(world[Note].where(folder=each.name)))
        return row(each.name, on=ui.to(folder, id=each.id), key=each, lead=icon("folder", "accent"), trail=count)

    label = t("New folder", "新建文件夹")
    naming = ui.dialog(label, lambda: ui.field("name", t("Name", "名称"), enter="Create"), t("Create", "创建"), create)
    return ui.page(t("Folders", "文件夹"), map(entry, world[NoteFolder]), main=("folder-plus", label, naming))


@app.screen
def folder(ui: UI, id: int) -> Node:
    t, shown = ui.t, ui.world[NoteFolder][id]
    inside = ui.world[Note].where(folder=shown.name)

    def delete() -> None:
        for note in inside:
            ui.world.update(note, folder="")
        ui.world.remove(shown)

    question, kept = t("Delete this folder?", "删除此文件夹？"), t("Its notes are kept.", "其中的备忘录会保留。")
    deletion = ui.confirm(question, t("Delete", "删除"), delete, kept)
    return ui.page(
        shown.name,
        _listing(ui, inside),
        main=("square-pen", t("New note", "新建备忘录"), ui.to(editor, inside=shown.name)),
        actions=ui.more(lambda: item(t("Delete folder", "删除文件夹"), deletion, "trash-2")),
    )


@app.screen
def reader(ui: UI, id: int) -> Node:
    t, note = ui.t, ui.world[Note][id]
    about = filter(None, [f"{dates.long(ui.world, note.edited)} {note.edited:%H:%M}", note.folder])
    return ui.page(
        t("Checklist", "清单") if note.checklist else t("Note", "备忘录"),
        text(note.title, "big bold"),
        text(" · ".join(about), "small dim"),
        box(_items(ui, note), css="") if note.checklist else text(note.body, "paper", key="text"),
        actions=[
            icon_button("pin", _pin_label(ui, note), partial(_pin, ui, note), pressed=note.pinned),
            icon_button("pencil", t("Edit", "编辑"), ui.to(editor, id=id)),
            ui.more(lambda: _options(ui, note)),
        ],
        footer=note.checklist and _new_item(ui, note),
        css="pad",
    )


@app.screen
def editor(ui: UI, id: int | None = None, checklist: bool = False, inside: str = "") -> Node:
    t, world = ui.t, ui.world
    old = world[Note][id] if id else Note(title="", edited=world.now, folder=inside, checklist=checklist)

    def save() -> None:
        fields: dict[str, Any] = {"title": ui.required("title"), "folder": ui["folder"], "edited": world.now}
        if old.checklist:
            items = tuple(dict.fromkeys(filter(None, map(str.strip, ui["words"].splitlines()))))
            fields |= {"checklist": True, "items": items, "ticked": old.ticked & set(items)}
        else:
            fields["body"] = ui["words"].strip()
        if id:
            world.update(old, **fields)
        else:
            world.add(Note(**fields))
        ui.toast(t("Note saved", "已保存"))
        ui.back()

    label = t("Items, one on each line", "条目（每行一项）") if old.checklist else t("Text", "正文")
    new = t("New checklist", "新建清单") if old.checklist else t("New note", "新建备忘录")
    return ui.page(
        t("Edit", "编辑") if id else new,
        ui.field("title", t("Title", "标题"), old.title),
        ui.choice("folder", t("Folder", "文件夹"), _places(ui), old.folder),
        ui.field("words", label, old.content, lines=10),
        actions=button(t("Save", "保存"), save, "primary small"),
        shortcuts={"ctrl+s": save},
        css="pad",
    )


def reordered(items: tuple[str, ...], moved: str, onto: str) -> tuple[str, ...]:
    """The moved item takes the other's place, and those between make room."""
    rest = [each for each in items if each != moved]
    rest.insert(items.index(onto), moved)
    return tuple(rest)


def _listing(ui: UI, notes: list[Note], by_title: bool = False) -> Child:
    def entry(note: Note) -> Node:
        count = f"{len(note.ticked)}/{len(note.items)}"
        preview = ui.t(f"{count} done", f"已完成 {count}") if note.checklist else note.body.partition("\n")[0][:60]
        return row(
            note.title,
            " · ".join(filter(None, [note.folder, preview])),
            on=ui.to(reader, id=note.id),
            hold=menu(lambda: _options(ui, note)),
            key=note,
            lead=icon("list-checks" if note.checklist else "file-text", "accent"),
            trail=dates.recent(ui.world, note.edited),
        )

    notes = sorted(notes, key=lambda note: note.title if by_title else note.edited, reverse=not by_title)
    pinned, others = ([entry(note) for note in notes if note.pinned == wanted] for wanted in (True, False))
    if not pinned:
        return others or empty("notebook", ui.t("No notes", "没有备忘录"))
    return heading(ui.t("Pinned", "已置顶")), pinned, others and [heading(ui.t("Others", "其他")), others]


def _places(ui: UI) -> dict[str, str]:
    return {"": ui.t("No folder", "未分类")} | {each.name: each.name for each in ui.world[NoteFolder]}


def _pin_label(ui: UI, note: Note) -> str:
    return ui.t("Unpin", "取消置顶") if note.pinned else ui.t("Pin", "置顶")


def _pin(ui: UI, note: Note) -> None:
    ui.world.update(note, pinned=not note.pinned)


def _options(ui: UI, note: Note) -> list[Node]:
    t, world = ui.t, ui.world
    moving = ui.dialog(
        t("Move to folder", "移到文件夹"),
        lambda: ui.tabs("place", _places(ui), note.folder, css="radios"),
        t("Move", "移动"),
        lambda: world.update(note, folder=ui["place"]),
    )
    verb, question = t("Delete", "删除"), t(f"Delete “{note.title}”?", f"删除“{note.title}”？")
    return [
        item(_pin_label(ui, note), partial(_pin, ui, note), "pin"),
        item(t("Move to folder", "移到文件夹"), moving, "folder-input"),
        item(t("Duplicate", "创建副本"), partial(world.add, note), "copy"),
        item(verb, ui.confirm(question, verb, partial(world.remove, note)), "trash-2"),
    ]


def _items(ui: UI, note: Note) -> list[Node]:
    t, change = ui.t, partial(ui.world.update, note, edited=ui.world.now)

    def entry(name: str) -> Node:
        def drop(moved: str) -> None:
            if moved in note.items:
                change(items=reordered(note.items, moved, name))

        without = {"items": tuple(each for each in note.items if each != name), "ticked": note.ticked - {name}}
        removal = menu(lambda: item(t("Delete item", "删除条目"), partial(change, **without), "trash-2"))
        tick = ui.checkbox(f"item {name}", name, name in note.ticked, lambda _: change(ticked=note.ticked ^ {name}))
        label = t(f"Reorder {name}", f"拖动{name}")
        grip = box(icon("grip-horizontal", "dim"), css="icon-button", role="button", label=label, key=f"grip {name}")
        grip.carries = name
        return box(tick, grip, css="line task-row", drop=drop, hold=removal, key=f"row {name}")

    return [entry(name) for name in note.items]


def _new_item(ui: UI, note: Note) -> Node:
    def add() -> None:
        if (name := ui.required("item")) in note.items:
            raise Invalid("item", ui.t("This is already on the list", "清单里已有此项"))
        ui.world.update(note, items=(*note.items, name), edited=ui.world.now)
        ui.set("item", "")

    field = ui.field("item", ui.t("New item", "新条目"), bare=True, enter="Add")
    return line(field, button(ui.t("Add", "添加"), add, "primary small"), css="grow")

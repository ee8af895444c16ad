"""The list of documents, and the page on which one is written."""

from collections.abc import Callable
from functools import partial

from handeye.sandbox.apps.editor.data import app
from handeye.sandbox.apps.editor.document import RICH, Document
from handeye.sandbox.apps.files import disk
from handeye.sandbox.apps.files.copies import FORMATS, Commands, Copy, Format, command, shelf
from handeye.sandbox.systems import editing
from handeye.sandbox.ui.kit import button, empty, icon_button, line, sheet, text
from handeye.sandbox.ui.node import Child, Node, Popup
from handeye.sandbox.ui.ui import UI, Invalid

_STYLES = {  # by tag: the icon, the class and the names
    "b": ("bold", "bold", ("Bold", "加粗")),
    "i": ("italic", "italic", ("Italic", "倾斜")),
    "u": ("underline", "underlined", ("Underline", "下划线")),
}
_EDITS = {"x": ("Cut", "剪切"), "c": ("Copy", "复制"), "v": ("Paste", "粘贴"), "a": ("Select all", "全选")}


@app.screen
def documents(ui: UI) -> Node:
    return shelf(ui, writing, ui.t("New document", "新建文档"), RICH)


@app.screen
def writing(ui: UI, path: str) -> Node:
    t, copy = ui.t, Copy(ui.world, path)
    if len(copy.text) > editing.MAX_LENGTH * 2:
        return ui.page(copy.file.name, empty("file-x", t("This file is too large to open", "文件过大，无法打开")))
    commands, document = Commands(ui, copy), Document.parse(copy.text, disk.ending(path) == RICH)
    start, end = ui.selection("text")

    def classes(offset: int) -> str:
        return " ".join(_STYLES[tag][1] for tag in sorted(document.styles[offset]))

    def write(words: str) -> None:
        copy.edit(document.edited(words).stored())

    def restyle(tags: str, on: bool) -> None:
        if not document.is_rich:
            ui.toast(t("Plain text has no formatting", "纯文本不支持格式"))
        elif start == end:
            ui.toast(t("Select some text first", "请先选择文字"))
        else:
            copy.edit(document.styled(start, end, tags, on).stored())

    def edit(letter: str) -> None:
        assert field.control
        if ui.screen.focus != "text":
            ui.screen.focus, ui.screen.selection = "text", (len(document.text),) * 2
        if action := editing.for_key(ui.world, ui.screen, field.control, f"ctrl+{letter}"):
            action()

    field = ui.field(
        "text", t("Start writing", "输入正文"), document.text, lines=16, bare=True, on=write, styles=classes
    )
    field.label = t("Document", "正文")
    toggles = {tag: partial(restyle, tag, not document.has(tag, start, end)) for tag in _STYLES}
    finding, find = Popup(partial(_finding, ui, copy, document)), t("Find and replace", "查找和替换")
    menus: dict[str, Callable[[], Child]] = {
        t("File", "文件"): commands.menu,
        t("Edit", "编辑"): lambda: [
            command(ui, t("Undo", "撤销"), copy.undo, "Ctrl+Z"),
            [command(ui, t(*names), partial(edit, key), f"Ctrl+{key.upper()}") for key, names in _EDITS.items()],
            command(ui, find, finding, "Ctrl+H"),
        ],
        t("Format", "格式"): lambda: [
            [command(ui, t(*_STYLES[tag][2]), on, f"Ctrl+{tag.upper()}") for tag, on in toggles.items()],
            command(ui, t("Clear formatting", "清除格式"), partial(restyle, "biu", False)),
        ],
    }
    tools = [
        icon_button(name, t(*names), toggles[tag], pressed=document.has(tag, start, end))
        for tag, (name, _, names) in _STYLES.items()
    ]
    state = t("Unsaved changes", "有未保存的更改") if copy.is_dirty else t("Saved", "已保存")
    keys = {f"ctrl+{tag}": on for tag, on in toggles.items()}
    return ui.page(
        commands.title,
        field,
        menus=menus,
        actions=commands.buttons(),
        header=line(tools, icon_button("search", find, finding), text(state, "grow right small dim"), css="tools"),
        shortcuts={**commands.shortcuts, **keys, "ctrl+f": finding, "ctrl+h": finding},
        css="pad",
    )


FORMATS.update(dict.fromkeys((RICH, "txt", "md", "csv", "log", "sh"), Format(writing, "file-text")))


def _finding(ui: UI, copy: Copy, document: Document) -> Node:
    t = ui.t
    fields = [
        ui.field("find", t("Find", "查找"), enter="Select next"),
        ui.field("replacement", t("Replace with", "替换为"), enter="Replace all"),
        ui.checkbox("case", t("Match case", "区分大小写")),
    ]
    found = document.find(ui["find"], ui["case"])

    def require() -> None:
        if not found:
            raise Invalid("find", t("Not found", "未找到"))

    def select() -> None:
        require()
        span = next((span for span in found if span[0] >= ui.get("found", 0)), found[0])
        ui.set("found", span[1])
        ui.screen.focus, ui.screen.selection = "text", span

    def replace() -> None:
        require()
        if len(document.text) + len(found) * (len(ui["replacement"]) - len(ui["find"])) > editing.MAX_LENGTH:
            raise Invalid("replacement", t("The document would be too long", "替换后文档过长"))
        copy.edit(document.replaced(found, ui["replacement"]).stored())
        ui.toast(t(f"{len(found)} replaced", f"已替换 {len(found)} 处"))

    count = text(t(f"Matches: {len(found)}", f"找到 {len(found)} 处"), "small dim grow")
    body = fields, line(count, button(t("Select next", "选中下一处"), select, "small"))
    buttons = (
        button(t("Close", "关闭"), lambda: None, "plain"),
        button(t("Replace all", "全部替换"), replace, "primary"),
    )
    return sheet(t("Find and replace", "查找和替换"), body, buttons)
